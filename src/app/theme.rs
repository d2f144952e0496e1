//! Colours, spacing and icons.

use egui::{
    Color32, Context, CornerRadius, FontDefinitions, FontId, Stroke, TextStyle, Theme, vec2,
};
pub use egui_phosphor::regular as icon;

use crate::scene::{Kind, Socket};

pub const ACCENT: Color32 = Color32::from_rgb(88, 166, 255);
pub const WARNING: Color32 = Color32::from_rgb(255, 176, 70);
pub const BLUE: Color32 = Color32::from_rgb(96, 196, 240);
pub const GREEN: Color32 = Color32::from_rgb(98, 208, 150);
pub const AMBER: Color32 = Color32::from_rgb(240, 180, 90);
pub const ROSE: Color32 = Color32::from_rgb(240, 120, 130);
pub const VIOLET: Color32 = Color32::from_rgb(172, 148, 255);
/// The colours of the X, Y and Z axes.
pub const AXES: [Color32; 3] = [ROSE, GREEN, BLUE];
pub const CANVAS: Color32 = Color32::from_rgb(15, 17, 21);
pub const PANEL: Color32 = Color32::from_rgb(22, 24, 29);
pub const RAISED: Color32 = Color32::from_rgb(37, 41, 49);
pub const LINE: Color32 = Color32::from_rgb(52, 57, 68);
pub const TEXT: Color32 = Color32::from_rgb(222, 226, 233);
pub const FAINT: Color32 = Color32::from_rgb(148, 155, 168);

pub fn install(ctx: &Context) {
    let mut fonts = FontDefinitions::default();
    egui_phosphor::add_to_fonts(&mut fonts, egui_phosphor::Variant::Regular);
    ctx.set_fonts(fonts);
    ctx.options_mut(|options| {
        options.input_options.surrender_focus_on = egui::SurrenderFocusOn::Presses
    });
    ctx.set_theme(Theme::Dark);
    ctx.global_style_mut(|style| {
        style.text_styles.insert(TextStyle::Heading, FontId::proportional(15.0));
        style.text_styles.insert(TextStyle::Small, FontId::proportional(11.0));
        style.spacing.item_spacing = vec2(5.0, 4.0);
        style.spacing.button_padding = vec2(6.0, 2.0);
        style.spacing.interact_size.y = 20.0;
        style.interaction.selectable_labels = false;
        let visuals = &mut style.visuals;
        (visuals.panel_fill, visuals.window_fill, visuals.extreme_bg_color) =
            (Color32::TRANSPARENT, PANEL, CANVAS);
        (visuals.warn_fg_color, visuals.weak_text_color) = (WARNING, Some(FAINT));
        visuals.window_stroke = Stroke::new(1.0, LINE);
        (visuals.selection.bg_fill, visuals.selection.stroke) =
            (ACCENT.gamma_multiply(0.35), Stroke::new(1.0, TEXT));
        let widgets = &mut visuals.widgets;
        widgets.noninteractive.bg_stroke = Stroke::new(1.0, RAISED);
        widgets.noninteractive.fg_stroke.color = TEXT;
        for (widget, fill) in [
            (&mut widgets.inactive, RAISED),
            (&mut widgets.hovered, LINE),
            (&mut widgets.active, LINE),
            (&mut widgets.open, LINE),
        ] {
            (widget.bg_fill, widget.weak_bg_fill, widget.fg_stroke.color) = (fill, fill, TEXT);
            (widget.corner_radius, widget.expansion) = (CornerRadius::same(4), 0.0);
        }
    });
}

/// Paints a short label.
pub fn write(
    painter: &egui::Painter,
    at: egui::Pos2,
    anchor: egui::Align2,
    text: impl ToString,
    colour: Color32,
) {
    painter.text(at, anchor, text, FontId::proportional(12.0), colour);
}

/// Paints a short label on a dark backing, for a place where the picture may be any colour.
pub fn tag(
    painter: &egui::Painter,
    at: egui::Pos2,
    anchor: egui::Align2,
    text: impl ToString,
    colour: Color32,
) {
    let label = painter.layout_no_wrap(text.to_string(), FontId::proportional(12.0), colour);
    let area = anchor.anchor_size(at, label.size());
    painter.rect_filled(area.expand2(vec2(4.0, 1.0)), 3.0, CANVAS.gamma_multiply(0.85));
    painter.galley(area.min, label, colour);
}

/// Paints the mark of a key.
pub fn diamond(painter: &egui::Painter, at: egui::Pos2, radius: f32, fill: Color32, edge: Color32) {
    let corners = [egui::Vec2::UP, egui::Vec2::RIGHT, egui::Vec2::DOWN, egui::Vec2::LEFT];
    painter.add(egui::Shape::convex_polygon(
        corners.map(|way| at + way * radius).into(),
        fill,
        (1.0, edge),
    ));
}

/// The colour of a type of wire, and of the nodes that make it.
pub fn socket_colour(socket: Option<Socket>) -> Color32 {
    match socket {
        Some(Socket::Shape) => GREEN,
        Some(Socket::Frame) => AMBER,
        Some(Socket::Look) => Color32::from_rgb(232, 130, 190),
        Some(Socket::Signal) => VIOLET,
        Some(Socket::Particles) => BLUE,
        Some(Socket::Tie) => Color32::from_rgb(110, 214, 206),
        None => Color32::from_rgb(186, 193, 206),
    }
}

pub fn kind_icon(kind: &Kind) -> &'static str {
    match (kind.name, kind.output) {
        ("Settings", _) => icon::SLIDERS_HORIZONTAL,
        ("Source", _) => icon::SHOWER,
        ("Rope" | "Springs", _) => icon::LINK_SIMPLE,
        ("Ball", _) => icon::VOLLEYBALL,
        ("RigidBody", _) => icon::PACKAGE,
        ("Joint", _) => icon::GEAR_SIX,
        ("Cloth", _) => icon::FLAG,
        ("SoftBody", _) => icon::CUBE_TRANSPARENT,
        ("Pin", _) => icon::PUSH_PIN,
        ("Obstacle", _) => icon::WALL,
        ("Sink", _) => icon::FUNNEL,
        ("Bounds", _) => icon::BOUNDING_BOX,
        ("Gravity", _) => icon::ARROW_FAT_DOWN,
        ("Attraction", _) => icon::PLANET,
        ("Camera", _) => icon::VIDEO_CAMERA,
        ("Flock", _) => icon::BIRD,
        ("Mud", _) => icon::DROP,
        ("Probe", _) => icon::CHART_LINE,
        ("Sequence", _) => icon::FILM_STRIP,
        ("Goal", _) => icon::TARGET,
        ("Group", _) => icon::FOLDER_SIMPLE,
        ("Note", _) => icon::NOTE,
        ("Light", _) => icon::LIGHTBULB,
        (_, Some(Socket::Shape)) => icon::CUBE,
        (_, Some(Socket::Frame)) => icon::ARROWS_OUT_CARDINAL,
        (_, Some(Socket::Look)) => icon::PALETTE,
        (_, Some(Socket::Signal)) => icon::WAVE_SINE,
        (_, Some(Socket::Particles)) => icon::DOTS_NINE,
        (_, Some(Socket::Tie)) => icon::LINE_SEGMENT,
        (_, None) => icon::WIND,
    }
}

/// Splits an identifier such as `burst_every` or `BackwardEuler` into words.
pub fn words(name: &str) -> String {
    let spaced = |(index, c): (usize, char)| match c {
        '_' => " ".to_owned(),
        _ if index > 0 && c.is_uppercase() => format!(" {c}"),
        _ => c.to_string(),
    };
    if name == "Rk4" { "RK4".into() } else { name.char_indices().map(spaced).collect() }
}

/// Formats a number to about three significant figures.
pub fn figure(value: f64) -> String {
    match value.abs() {
        0.0 => "0".into(),
        size if !(1e-3..1e6).contains(&size) => format!("{value:.1e}"),
        size => format!("{value:.*}", (2.0 - libm::log10(size).floor()).max(0.0) as usize),
    }
}

/// The least of 1, 2 or 5 times a power of ten that is no less than `least`.
pub fn round_up(least: f64) -> f64 {
    let decade = libm::exp10(libm::log10(least).floor());
    [1.0, 2.0, 5.0]
        .map(|factor| factor * decade)
        .into_iter()
        .find(|&round| round >= least)
        .unwrap_or(10.0 * decade)
}

/// Formats a count with a comma between thousands.
pub fn count(number: u64) -> String {
    indicatif::HumanCount(number).to_string()
}
