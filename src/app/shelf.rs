//! The shelf beside the viewport: a tool for each thing that can be placed, and for each tie.

use egui::{Align2, FontId, ScrollArea, Sense, Ui, WidgetInfo, WidgetType, vec2};

use super::editing::{Thing, Tie};
use super::theme::{self, icon};
use super::viewport::{Tool, Viewport};

pub const WIDTH: f32 = 100.0;
const CELL: egui::Vec2 = vec2(47.0, 36.0);

pub fn thing_icon(thing: Thing) -> &'static str {
    match thing {
        Thing::Floor => icon::PARALLELOGRAM,
        Thing::Wall => icon::WALL,
        Thing::Ramp => icon::ANGLE,
        Thing::Post => icon::CYLINDER,
        Thing::Ball => icon::VOLLEYBALL,
        Thing::Box => icon::PACKAGE,
        Thing::Cloth => icon::TOWEL,
        Thing::Curtain => icon::FLAG_BANNER,
        Thing::Jelly => icon::CUBE_TRANSPARENT,
        Thing::Sand => icon::HOURGLASS_MEDIUM,
        Thing::Water => icon::DROP,
        Thing::Jet => icon::SHOWER,
        Thing::Drain => icon::FUNNEL,
        Thing::Wind => icon::WIND,
        Thing::Light => icon::LIGHTBULB,
        Thing::Camera => icon::VIDEO_CAMERA,
        Thing::Ruler => icon::RULER,
        Thing::Angle => icon::COMPASS_TOOL,
    }
}

fn tie_icon(tie: Tie) -> &'static str {
    match tie {
        Tie::Rope => icon::LASSO,
        Tie::Rod => icon::LINE_SEGMENT,
        Tie::String => icon::BEZIER_CURVE,
        Tie::Spring => icon::WAVE_TRIANGLE,
        Tie::Hinge => icon::GEAR_SIX,
        Tie::Pin => icon::PUSH_PIN,
    }
}

/// Returns the tool that was picked up. A click on the one in use puts it away.
pub fn shelf_ui(ui: &mut Ui, viewport: &mut Viewport) -> Option<Tool> {
    let things =
        Thing::ALL.map(|thing| (Tool::Make(thing), thing_icon(thing), format!("{thing:?}")));
    let ties = Tie::ALL.map(|tie| (Tool::Tie(tie), tie_icon(tie), format!("{tie:?}")));
    let mut picked = None;
    ScrollArea::vertical().auto_shrink(false).show(ui, |ui| {
        ui.spacing_mut().item_spacing = vec2(0.0, 0.0);
        for (title, colour, tools) in
            [("Place", theme::blue(), &things[..]), ("Tie", theme::green(), &ties[..])]
        {
            let (heading, _) = ui.allocate_exact_size(vec2(WIDTH, 22.0), Sense::hover());
            theme::write(
                ui.painter(),
                heading.center(),
                Align2::CENTER_CENTER,
                title,
                theme::faint(),
            );
            for row in tools.chunks(2) {
                ui.horizontal(|ui| {
                    ui.add_space(WIDTH / 2.0 - CELL.x);
                    for (tool, symbol, name) in row {
                        let (rect, response) =
                            ui.allocate_exact_size(CELL, Sense::CLICK | Sense::DRAG);
                        response.widget_info(|| {
                            WidgetInfo::labeled(WidgetType::Button, true, format!("{title} {name}"))
                        });
                        let (painter, is_in_use) = (ui.painter(), viewport.tool == *tool);
                        if is_in_use || response.hovered() {
                            let fill = if is_in_use {
                                ui.visuals().selection.bg_fill
                            } else {
                                theme::raised()
                            };
                            painter.rect_filled(rect.shrink(1.0), 4.0, fill);
                        }
                        let lines =
                            [(13.0, *symbol, 19.0, colour), (31.0, name, 11.0, theme::text())];
                        for (drop, text, size, colour) in lines {
                            let at = rect.center_top() + vec2(0.0, drop);
                            painter.text(
                                at,
                                Align2::CENTER_CENTER,
                                text,
                                FontId::proportional(size),
                                colour,
                            );
                        }
                        if response.clicked() || response.drag_started() {
                            picked = Some(if is_in_use && response.clicked() {
                                Tool::Move
                            } else {
                                *tool
                            });
                        } else if response.drag_stopped() {
                            viewport.drop_tool();
                        }
                        response.on_hover_text(tool.help().unwrap_or_default());
                    }
                });
            }
        }
    });
    picked
}
