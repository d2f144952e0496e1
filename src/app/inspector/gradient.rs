//! The gradient editor: a colour bar with the size curve over it, and draggable stops.

use egui::{
    Color32, Mesh, Rect, Sense, Shape, Stroke, Ui, WidgetInfo, WidgetType, lerp, pos2, vec2,
};

use crate::app::theme;
use crate::scene::kinds::{Look, Stop};

const SAMPLES: u32 = 64;

fn colour(stop: &Stop) -> Color32 {
    let [red, green, blue] = (stop.colour.0 * 255.0).as_u8vec3().to_array();
    Color32::from_rgb(red, green, blue)
}

/// Returns the edited look, if the user changed its gradient.
pub fn bar_ui(ui: &mut Ui, look: Look) -> Option<Look> {
    let (rect, response) =
        ui.allocate_exact_size(vec2(ui.available_width() - 8.0, 44.0), Sense::CLICK);
    response.widget_info(|| WidgetInfo::labeled(WidgetType::Other, true, "Gradient"));
    let (bar, sorted) = (
        rect.shrink2(vec2(6.0, 0.0)).with_max_y(rect.bottom() - 12.0),
        Stop::sorted(&look.gradient),
    );
    paint(ui, bar, &sorted);

    let place = |x: f32| (egui::remap_clamp(x, bar.x_range(), 0.0..=1.0) * 100.0).round() / 100.0;
    let (mut stops, mut changed): (Vec<_>, _) = (look.gradient.iter().collect(), false);
    for (index, stop) in stops.iter_mut().enumerate() {
        let at = pos2(lerp(bar.x_range(), stop.at), bar.bottom() + 5.0);
        let handle = ui.interact(
            Rect::from_center_size(at, vec2(13.0, 16.0)),
            ui.id().with(("stop", index)),
            Sense::DRAG,
        );
        handle
            .widget_info(|| WidgetInfo::labeled(WidgetType::Other, true, format!("Stop {index}")));
        ui.painter().circle(
            at,
            5.0,
            colour(stop),
            (1.5, if handle.hovered() { theme::accent() } else { theme::faint() }),
        );
        if let Some(pointer) =
            handle.interact_pointer_pos().filter(|_| handle.drag_delta().x != 0.0)
        {
            (stop.at, changed) = (place(pointer.x), true);
        }
    }
    if let Some(pointer) = response.interact_pointer_pos().filter(|_| response.clicked()) {
        let stop = Stop::blend(&sorted, place(pointer.x));
        stops.insert(stops.partition_point(|other| other.at < stop.at), stop);
        changed = true;
    }
    response.on_hover_text("Click to add a stop, and drag one to move it. The line is the size.");
    changed.then(|| Look { gradient: stops.into_iter().collect(), ..look })
}

fn paint(ui: &Ui, bar: Rect, stops: &[Stop]) {
    for (index, x) in (0..)
        .map(|index| (index, bar.left() + index as f32 * bar.height() / 2.0))
        .take_while(|&(_, x)| x < bar.right())
    {
        let square = Rect::from_min_size(
            pos2(x, lerp(bar.y_range(), (index % 2) as f32 / 2.0)),
            egui::Vec2::splat(bar.height() / 2.0),
        );
        ui.painter().rect_filled(square.intersect(bar), 0.0, theme::line());
    }
    let (mut mesh, mut curve, largest) =
        (Mesh::default(), Vec::new(), stops.iter().map(|stop| stop.size).fold(1.0, f32::max));
    for sample in 0..=SAMPLES {
        let stop = Stop::blend(stops, sample as f32 / SAMPLES as f32);
        let x = lerp(bar.x_range(), stop.at);
        [bar.top(), bar.bottom()].into_iter().for_each(|y| {
            mesh.colored_vertex(pos2(x, y), colour(&stop).gamma_multiply(stop.opacity))
        });
        curve.push(pos2(x, bar.bottom() - 2.0 - (bar.height() - 8.0) * stop.size / largest));
    }
    (0..2 * SAMPLES).for_each(|corner| mesh.add_triangle(corner, corner + 1, corner + 2));
    ui.painter().extend([
        Shape::mesh(mesh),
        Shape::line(curve.clone(), Stroke::new(3.0, theme::canvas())),
        Shape::line(curve, Stroke::new(1.0, theme::text())),
    ]);
}
