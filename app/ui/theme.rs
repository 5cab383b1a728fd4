//! Colours, type sizes and spacing.

use depthloom_pipeline::Status;
use eframe::egui::{self, Color32, CornerRadius, FontId, Margin, Stroke, TextStyle, vec2};

/// Behind pictures, and behind the start screen.
pub const BACKDROP: Color32 = Color32::from_rgb(17, 19, 24);
/// The top and bottom of the 3D view: light enough for a black screen or chair to stand out.
pub const SKY: [Color32; 2] = [Color32::from_rgb(62, 70, 88), Color32::from_rgb(38, 43, 54)];
pub const PANEL: Color32 = Color32::from_rgb(26, 29, 36);
pub const CARD: Color32 = Color32::from_rgb(35, 39, 48);
pub const LINE: Color32 = Color32::from_rgb(50, 55, 67);
pub const TEXT: Color32 = Color32::from_rgb(228, 231, 238);
pub const MUTED: Color32 = Color32::from_rgb(160, 167, 182);
pub const ACCENT: Color32 = Color32::from_rgb(96, 178, 255);
pub const ACCENT_FILL: Color32 = Color32::from_rgb(38, 98, 168);
pub const GOOD: Color32 = Color32::from_rgb(84, 208, 138);
pub const WARNING: Color32 = Color32::from_rgb(245, 187, 74);
pub const BAD: Color32 = Color32::from_rgb(250, 108, 108);
pub const VIOLET: Color32 = Color32::from_rgb(208, 138, 255);
pub const PINK: Color32 = Color32::from_rgb(255, 110, 190);
pub const RADIUS: CornerRadius = CornerRadius::same(6);

pub fn status_colour(status: Status) -> Color32 {
    match status {
        Status::Good => GOOD,
        Status::Poor => WARNING,
        Status::Lost => BAD,
    }
}

pub fn rgb([red, green, blue]: [u8; 3]) -> Color32 {
    Color32::from_rgb(red, green, blue)
}

pub fn panel(margin: Margin) -> egui::Frame {
    egui::Frame::new().fill(PANEL).inner_margin(margin)
}

pub fn card() -> egui::Frame {
    egui::Frame::new().fill(CARD).corner_radius(RADIUS).inner_margin(12)
}

/// A card that draws attention in `colour`.
pub fn tinted(colour: Color32) -> egui::Frame {
    card().fill(PANEL.lerp_to_gamma(colour, 0.12)).stroke(Stroke::new(1.0, PANEL.lerp_to_gamma(colour, 0.45)))
}

/// What floats over the 3D view.
pub fn floating() -> egui::Frame {
    egui::Frame::new().fill(PANEL.gamma_multiply(0.96)).corner_radius(8).inner_margin(4)
}

pub fn install(ctx: &egui::Context, animated: bool) {
    ctx.set_theme(egui::Theme::Dark);
    ctx.global_style_mut(|style| {
        let sizes =
            [(TextStyle::Small, 12.0), (TextStyle::Body, 14.0), (TextStyle::Button, 14.0), (TextStyle::Heading, 19.0)];
        style.text_styles.extend(sizes.map(|(text, size)| (text, FontId::proportional(size))));
        if !animated {
            style.animation_time = 0.0;
            style.scroll_animation = egui::style::ScrollAnimation::none();
        }
        style.interaction.selectable_labels = false;
        style.interaction.tooltip_delay = 0.35;

        let spacing = &mut style.spacing;
        spacing.item_spacing = vec2(8.0, 6.0);
        spacing.button_padding = vec2(10.0, 5.0);
        spacing.menu_margin = Margin::same(8);
        spacing.tooltip_width = 340.0;
        spacing.icon_width = 16.0;
        spacing.icon_spacing = 7.0;
        spacing.scroll.dormant_handle_opacity = 0.35;

        let visuals = &mut style.visuals;
        (visuals.panel_fill, visuals.window_fill, visuals.extreme_bg_color) = (PANEL, CARD, BACKDROP);
        visuals.window_stroke = Stroke::new(1.0, LINE);
        visuals.weak_text_color = Some(MUTED);
        visuals.selection.bg_fill = ACCENT_FILL;
        visuals.selection.stroke = Stroke::new(1.0, Color32::WHITE);
        visuals.slider_trailing_fill = true;
        // A blinking cursor would keep a paused window painting.
        visuals.text_cursor.blink = false;
        let widgets = &mut visuals.widgets;
        widgets.noninteractive.bg_stroke = Stroke::new(1.0, LINE);
        widgets.noninteractive.fg_stroke.color = TEXT;
        let states = [
            (&mut widgets.inactive, 0.0),
            (&mut widgets.hovered, 0.1),
            (&mut widgets.open, 0.1),
            (&mut widgets.active, 0.18),
        ];
        for (widget, lift) in states {
            widget.bg_fill = LINE.lerp_to_gamma(TEXT, lift);
            widget.weak_bg_fill = widget.bg_fill;
            widget.bg_stroke = Stroke::NONE;
            widget.fg_stroke.color = TEXT.lerp_to_gamma(Color32::WHITE, 5.0 * lift);
            widget.corner_radius = CornerRadius::same(5);
            widget.expansion = 0.0;
        }
    });
}
