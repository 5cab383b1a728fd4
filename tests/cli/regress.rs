//! `regress`: its verdicts, its edits of a source and its reports.

use crate::sandbox::{COARSE, Sandbox, TINY, assert_holds, number};

fn case(name: &str, rest: &str) -> String {
    format!("[[case]]\nname = '{name}'\nsource = '{TINY}'\nframes = '20..36'\npreset = 'fast'\n{rest}\n")
}

#[test]
fn a_sound_tracker_passes_and_a_broken_one_fails() {
    let sandbox = Sandbox::new();
    let plain = case("<plain> & \"simple\"", "max = { ate_cm = 0.5, lost = 0, accuracy_mm = 10 }\nmin.frames = 16");
    let relative = "max.ate_cm = [0.5, { times = 5, case = '<plain> & \"simple\"' }]\nmax.lost = 0";
    let edited = case("edited", &format!("stride = 2\nreversed = true\nnoise = true\ndepth_only = true\n{relative}"));
    let cut =
        case("cut", "cut = { at = 8, back = 2, blank = 3 }\nmax = { ate_cm = 0.5, recovery_frames = 0, lost = 0 }");
    sandbox.write("suite.toml", &[plain, edited, cut].concat());
    assert_holds(&sandbox.ok(&format!("regress suite.toml -o good {COARSE}")).stdout, &["3 of 3 cases passed"]);
    let results = sandbox.json("good/results.json");
    assert_eq!([0, 1, 2].map(|at| number(&results["cases"][at]["metrics"]["frames"])), [16.0, 8.0, 21.0]);
    let (page, junit) = (sandbox.text("good/report.html"), sandbox.text("good/junit.xml"));
    assert!(page.matches("<svg").count() == 9 && !page.contains("NaN") && !page.contains("http"));
    assert_holds(&junit, &["tests=\"3\" failures=\"0\""]);
    for report in [page, junit] {
        assert!(report.contains("&lt;plain&gt; &amp; &quot;simple&quot;") && !report.contains("<plain>"));
    }

    // With no match allowed to be farther than 0.01 mm, the tracker cannot follow the camera.
    let broken = format!("{COARSE} --preset kfusion --set match_distance_m=0.00001");
    let printed =
        sandbox.fails(&format!("regress suite.toml -o bad --only edit --compare good {broken}"), 1, &["2 of 2"]);
    assert_holds(&printed.stdout, &["MISS edited: lost is", "(+"]);
    assert_eq!(sandbox.json("bad/results.json")["passed"], false);
    assert_holds(&sandbox.text("bad/junit.xml"), &["failures=\"2\"", "<failure message="]);
}

#[test]
fn a_missing_sequence_is_a_miss_that_says_where_to_get_it() {
    let sandbox = Sandbox::new();
    sandbox.write("suite.toml", "[[case]]\nname = 'desk'\nsource = 'tum_fr1_desk'\nmax.lost = 0\n");
    let printed = sandbox.fails("regress suite.toml --data data -o out", 1, &["1 of 1"]);
    assert_holds(&printed.stdout, &["depthloom download tum_fr1_desk --data data"]);
}

#[test]
fn mistakes_in_a_suite_are_found_before_it_runs() {
    let sandbox = Sandbox::new();
    for (rest, cause) in [
        ("max.ate = 1", "line 6"),
        ("maximum.lost = 0", "`maximum`"),
        ("max.lost = 'none'", "a number"),
        ("", "no limit"),
        ("max.lost = { times = 1, case = 'other' }", "`other`"),
        ("max.lost = 0\nset.voxel = 1", "`voxel`"),
        ("max.lost = 0\nstride = 0", "line 7"),
        (&format!("max.lost = 0\n{}", case("a", "max.lost = 0")), "two cases"),
    ] {
        sandbox.write("suite.toml", &case("a", rest));
        sandbox.fails("regress suite.toml -o out", 1, &["suite.toml", cause]);
    }
    assert!(!sandbox.path("out").exists());
}

#[test]
fn the_full_suite_is_valid() {
    let sandbox = Sandbox::new();
    sandbox.write("full.toml", include_str!("../full.toml"));
    // Cases are selected only after the whole suite has been checked.
    sandbox.fails("regress full.toml -o out --only nothing", 2, &["no case's name contains `nothing`"]);
}
