//! Small parts that several panels use.

use super::theme;
use eframe::egui::{
    self, Align, Atom, Button, Color32, Layout, Pos2, Rect, Response, RichText, Shape, Stroke, Ui, Vec2, vec2,
};

/// The height of buttons, and of rows that hold them.
pub const ROW_HEIGHT: f32 = 26.0;

/// Drawn and not typeset, since the bundled font has no symbols.
#[derive(Debug, Clone, Copy)]
pub enum Icon {
    Play,
    Pause,
    Step,
    Restart,
    Record,
    Close,
}

impl Icon {
    pub fn atom(self) -> Atom<'static> {
        Atom::paint(Vec2::splat(12.0), move |ui, atom| {
            ui.painter().extend(self.shapes(atom.rect, atom.fallback_text_color));
        })
    }

    fn shapes(self, rect: Rect, colour: Color32) -> Vec<Shape> {
        let at = |x: f32, y: f32| -> Pos2 { rect.lerp_inside(vec2(x, y)) };
        let arrow =
            |base, tip| Shape::convex_polygon(vec![at(base, 0.0), at(tip, 0.5), at(base, 1.0)], colour, Stroke::NONE);
        let bar = |left, right| Shape::rect_filled(Rect::from_min_max(at(left, 0.0), at(right, 1.0)), 1.0, colour);
        let slash = |top, bottom| Shape::line_segment([at(top, 0.15), at(bottom, 0.85)], Stroke::new(1.4, colour));
        match self {
            Self::Play => vec![arrow(0.1, 1.0)],
            Self::Pause => vec![bar(0.08, 0.38), bar(0.62, 0.92)],
            Self::Step => vec![arrow(0.0, 0.75), bar(0.8, 1.0)],
            Self::Restart => vec![bar(0.0, 0.2), arrow(1.0, 0.25)],
            Self::Record => vec![Shape::circle_filled(rect.center(), 5.0, theme::BAD)],
            Self::Close => vec![slash(0.15, 0.85), slash(0.85, 0.15)],
        }
    }
}

/// The button that a panel or dialog exists for.
pub fn primary(label: &str) -> Button<'static> {
    Button::new(RichText::new(label).color(Color32::WHITE)).fill(theme::ACCENT_FILL)
}

pub fn close_button(ui: &mut Ui, name: &str) -> Response {
    ui.add(Button::new(Icon::Close.atom()).frame_when_inactive(false).small()).accessible_name(name).on_hover_text(name)
}

/// A heading within a panel.
pub fn section(ui: &mut Ui, title: &str) {
    ui.add_space(10.0);
    ui.label(RichText::new(title.to_uppercase()).small().weak().extra_letter_spacing(0.8));
}

/// A line of explanation.
pub fn hint(ui: &mut Ui, text: impl Into<String>) -> Response {
    ui.add(egui::Label::new(RichText::new(text).small().weak()).wrap())
}

/// A name on the left and a figure on the right.
pub fn figure(ui: &mut Ui, name: &str, value: impl Into<String>, meaning: &str) {
    let (name, _) = egui::Sides::new().show(ui, |ui| ui.weak(name), |ui| ui.label(value.into()));
    name.on_hover_text(meaning);
}

/// A name on the left and its editor on the right.
pub fn editor_row(ui: &mut Ui, name: &str, meaning: &str, editor: impl FnOnce(&mut Ui) -> Response) {
    let label = |ui: &mut Ui| ui.add(egui::Label::new(name).truncate().show_tooltip_when_elided(false));
    let sides = egui::Sides::new().height(ROW_HEIGHT).shrink_left();
    let (label, editor) = sides.show(ui, label, editor);
    label.on_hover_text(meaning);
    editor.accessible_name(name).on_hover_text(meaning);
}

/// A row whose widgets are added from the right.
pub fn from_right<T>(ui: &mut Ui, widgets: impl FnOnce(&mut Ui) -> T) -> T {
    let size = vec2(ui.available_width(), ROW_HEIGHT);
    ui.allocate_ui_with_layout(size, Layout::right_to_left(Align::Center), widgets).inner
}

/// A dot that ties a label to a colour in a picture.
pub fn swatch(colour: Color32) -> Atom<'static> {
    Atom::paint(Vec2::splat(10.0), move |ui, atom| {
        ui.painter().circle(atom.rect.center(), 4.0, colour, Stroke::new(1.0, colour.lerp_to_gamma(theme::TEXT, 0.3)));
    })
}

/// A swatch and its label.
pub fn legend(ui: &mut Ui, colour: Color32, label: impl Into<RichText>) {
    ui.horizontal(|ui| {
        ui.spacing_mut().item_spacing.x = 6.0;
        ui.add(egui::WidgetAtom::new(swatch(colour)));
        ui.label(label.into());
    });
}

/// One of a few named choices, side by side over the available width.
pub fn segmented<T: Copy + PartialEq>(ui: &mut Ui, current: Option<T>, choices: &[(T, &str)]) -> Option<T> {
    let frame = egui::Frame::new().fill(theme::BACKDROP).corner_radius(7).inner_margin(2);
    let row = |ui: &mut Ui| {
        ui.spacing_mut().item_spacing.x = 0.0;
        ui.spacing_mut().button_padding.x = 2.0;
        let size = vec2((ui.available_width() / choices.len() as f32).floor(), ROW_HEIGHT);
        let mut chosen = None;
        for &(choice, name) in choices {
            if ui.add_sized(size, Button::selectable(current == Some(choice), name)).clicked() {
                chosen = Some(choice);
            }
        }
        chosen
    };
    frame.show(ui, |ui| ui.horizontal(row).inner).inner
}

pub fn progress_bar(ui: &mut Ui, fraction: f32) -> Response {
    ui.add(egui::ProgressBar::new(fraction).desired_height(6.0).fill(theme::ACCENT)).accessible_name("Progress")
}

/// `text` with a capital first letter.
pub fn capitalised(text: &str) -> String {
    let mut letters = text.chars();
    letters.next().into_iter().flat_map(char::to_uppercase).chain(letters).collect()
}
