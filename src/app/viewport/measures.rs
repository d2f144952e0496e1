//! What is measured in the picture: paths, rulers, arrows and the forces on things.

use std::time::Duration;

use egui::Painter;
use glam::Vec3;

use super::projection::Projection;
use crate::app::session::Session;
use crate::app::{painting, theme};
use crate::figures::{Annotations, Diagram, Drawing, Ink, diagrams};
use crate::looks::Sky;
use crate::scene::Identity;
use crate::scene::kinds::Settings;

/// The forces take a step to find. While steps are slower than this, that waits for a pause.
const SLOW_STEP: Duration = Duration::from_millis(12);

/// The colour of the usual background in the light theme.
const PAPER: Vec3 = Vec3::new(0.95, 0.96, 0.975);

/// The colour behind the scene. One that the scene has chosen is kept in either theme.
pub fn background(session: &Session) -> Vec3 {
    let own = Sky::of(&session.scene().settings()).background;
    if theme::is_light() && own == Settings::default().background.0 { PAPER } else { own }
}

#[derive(Default)]
pub struct Measures {
    /// With the selected particle that they were found for. `None` if the run has moved since.
    diagrams: Option<(Option<Identity>, Vec<Diagram>)>,
}

impl Measures {
    pub fn invalidate(&mut self) {
        self.diagrams = None;
    }

    /// The flags say whether to show all velocities, all net forces, and each force on the selection.
    pub fn paint(
        &mut self,
        painter: &Painter,
        projection: &Projection,
        session: &Session,
        [velocities, forces, free_body]: [bool; 3],
    ) {
        let (status, document) = (&session.player.status, session.scene());
        let selected = free_body.then(|| Identity {
            node: session.selected,
            birth: session.selected_row.unwrap_or(0) as u64,
        });
        self.diagrams.take_if(|known| known.0 != selected);
        let is_slow = status.seeking.is_some() || status.playing && status.step_time > SLOW_STEP;
        let find = || {
            (
                selected,
                if is_slow { Vec::new() } else { diagrams(document, session.world(), selected) },
            )
        };
        let (view, ink, size) = (projection.view, Ink::on(background(session)), projection.size());
        let mut over = Annotations {
            document,
            now: &status.now,
            view,
            size,
            ink,
            drawing: Drawing::default(),
        };
        over.instruments(
            &status.series.lock(),
            status.ghost.as_ref().map(|ghost| ghost.0.lock()).as_deref(),
        );
        over.traced_velocities();
        over.forces(&self.diagrams.get_or_insert_with(find).1);
        velocities.then(|| over.arrows(false));
        forces.then(|| over.arrows(true));
        view.orthographic.then(|| over.scale_bar());
        painting::paint(painter, projection.rect.min, over.drawing);
    }
}
