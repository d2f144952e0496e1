//! Colours, spacing and icons.

use std::cell::Cell;

use egui::{
    Color32, Context, CornerRadius, FontDefinitions, FontId, Stroke, TextStyle, Theme, vec2,
};
pub use egui_phosphor::regular as icon;

use crate::figures::Ink;
pub use crate::figures::{round_up, three_figures as figure};
use crate::scene::{Kind, Socket};

thread_local! {
    static IS_LIGHT: Cell<bool> = const { Cell::new(false) };
}

pub fn is_light() -> bool {
    IS_LIGHT.get()
}

/// Declares colours, each as it is in the dark theme and in the light one.
macro_rules! colours {
    ($($name:ident: $dark:literal $light:literal,)*) => {$(
        pub fn $name() -> Color32 {
            let [_, red, green, blue] = u32::to_be_bytes(if is_light() { $light } else { $dark });
            Color32::from_rgb(red, green, blue)
        }
    )*};
}

colours! {
    accent: 0x58a6ff 0x0b63ce,
    warning: 0xffb046 0xa85400,
    blue: 0x60c4f0 0x0072b2,
    green: 0x62d096 0x00875f,
    amber: 0xf0b45a 0xb45f00,
    rose: 0xf07882 0xc2255c,
    violet: 0xac94ff 0x7048e8,
    pink: 0xe882be 0xae3ec9,
    teal: 0x6ed6ce 0x0b8e96,
    lime: 0xc8dc5a 0x6b7500,
    canvas: 0x0f1115 0xffffff,
    panel: 0x16181d 0xf3f4f7,
    raised: 0x252931 0xe1e4ea,
    line: 0x343944 0xc4c9d3,
    text: 0xdee2e9 0x1b1e24,
    faint: 0x949ba8 0x59616e,
}

/// The colours of the X, Y and Z axes.
pub fn axes() -> [Color32; 3] {
    [rose(), green(), blue()]
}

/// The colours of plots.
pub fn ink() -> &'static Ink {
    if is_light() { &Ink::ON_LIGHT } else { &Ink::ON_DARK }
}

pub fn install(ctx: &Context) {
    let mut fonts = FontDefinitions::default();
    egui_phosphor::add_to_fonts(&mut fonts, egui_phosphor::Variant::Regular);
    ctx.set_fonts(fonts);
    ctx.options_mut(|options| {
        options.input_options.surrender_focus_on = egui::SurrenderFocusOn::Presses
    });
}

pub fn choose(ctx: &Context, is_light: bool) {
    IS_LIGHT.set(is_light);
    ctx.set_theme(if is_light { Theme::Light } else { Theme::Dark });
    ctx.global_style_mut(|style| {
        style.text_styles.insert(TextStyle::Heading, FontId::proportional(15.0));
        style.text_styles.insert(TextStyle::Small, FontId::proportional(11.0));
        style.spacing.item_spacing = vec2(5.0, 4.0);
        style.spacing.button_padding = vec2(6.0, 2.0);
        style.spacing.interact_size.y = 20.0;
        style.interaction.selectable_labels = false;
        let visuals = &mut style.visuals;
        (visuals.panel_fill, visuals.window_fill, visuals.extreme_bg_color) =
            (Color32::TRANSPARENT, panel(), canvas());
        (visuals.warn_fg_color, visuals.weak_text_color) = (warning(), Some(faint()));
        visuals.window_stroke = Stroke::new(1.0, line());
        (visuals.selection.bg_fill, visuals.selection.stroke) =
            (accent().gamma_multiply(0.35), Stroke::new(1.0, text()));
        let widgets = &mut visuals.widgets;
        widgets.noninteractive.bg_stroke = Stroke::new(1.0, raised());
        widgets.noninteractive.fg_stroke.color = text();
        for (widget, fill) in [
            (&mut widgets.inactive, raised()),
            (&mut widgets.hovered, line()),
            (&mut widgets.active, line()),
            (&mut widgets.open, line()),
        ] {
            (widget.bg_fill, widget.weak_bg_fill, widget.fg_stroke.color) = (fill, fill, text());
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
    painter.rect_filled(area.expand2(vec2(4.0, 1.0)), 3.0, canvas().gamma_multiply(0.85));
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
        Some(Socket::Shape) => green(),
        Some(Socket::Frame) => amber(),
        Some(Socket::Look) => pink(),
        Some(Socket::Signal) => violet(),
        Some(Socket::Particles) => blue(),
        Some(Socket::Tie) => teal(),
        Some(Socket::Reading) => lime(),
        None => faint(),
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
        ("Mud", _) => icon::DROP_HALF_BOTTOM,
        ("Sand", _) => icon::HOURGLASS_MEDIUM,
        ("Water", _) => icon::DROP,
        ("Probe", _) => icon::CHART_LINE,
        ("Prop", _) => icon::ARMCHAIR,
        ("Sequence", _) => icon::FILM_STRIP,
        ("Force", _) => icon::FUNCTION,
        ("Charge", _) => icon::LIGHTNING,
        ("LennardJones", _) => icon::ATOM,
        ("Plot", _) => icon::CHART_LINE_UP,
        ("Tracer", _) => icon::PATH,
        ("Ruler", _) => icon::RULER,
        ("Protractor", _) => icon::COMPASS_TOOL,
        ("Lesson", _) => icon::CHALKBOARD_TEACHER,
        ("Slider", _) => icon::SLIDERS_HORIZONTAL,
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
        (_, Some(Socket::Reading)) => icon::FUNCTION,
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

/// Formats a count with a comma between thousands.
pub fn count(number: u64) -> String {
    indicatif::HumanCount(number).to_string()
}
