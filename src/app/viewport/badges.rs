//! The marks that stand for lights, cameras and the other nodes that have a place but no body.

use std::sync::Arc;

use egui::{Align2, Painter, Stroke, vec2};
use glam::Vec3;

use super::extent;
use super::projection::{Projection, arrow};
use crate::app::session::Session;
use crate::app::theme::{self, icon};
use crate::render::View;
use crate::scene::kinds::{Camera, Goal, Lamp, Light, Protractor, Ruler, Vortex};
use crate::scene::{Node, NodeId};
use crate::sim::Signals;

/// How far from the view's target a light with no place is marked, in UI points.
const SUN_DISTANCE: f32 = 180.0;

pub struct Badge {
    pub node: NodeId,
    pub at: Vec3,
    /// Zero if it points no way.
    towards: Vec3,
    symbol: &'static str,
    name: Arc<str>,
}

impl Badge {
    pub fn of(node: &Arc<Node>, session: &Session, projection: &Projection) -> Option<Self> {
        let (scene, now, view) = (session.scene(), &session.player.status.now, projection.view);
        let (mut symbol, mut towards) = (theme::kind_icon(node.kind), Vec3::ZERO);
        let at = if node.is::<Light>() {
            let light = Signals::new(scene).drive::<Light>(node)?.at(now.time());
            let pose = now.pose(light.frame).as_affine3();
            if light.lamp != Lamp::Point {
                towards = pose.transform_vector3(light.direction).normalize_or_zero();
            }
            if light.lamp == Lamp::Directional {
                symbol = icon::SUN;
                view.target - towards * SUN_DISTANCE * projection.scale(view.target)
            } else {
                pose.transform_point3(light.position)
            }
        } else if node.is::<Camera>() {
            let own = View::of_camera(scene, Some(node.id), now)?;
            towards = own.axes()[2];
            Some(own.eye).filter(|eye| eye.distance(view.eye) > 1e-3 * view.distance())?
        } else if node.is::<Vortex>()
            || node.is::<Ruler>()
            || node.is::<Protractor>()
            || node.is::<Goal>() && node.wire("shape").is_none()
        {
            extent::own_point(session, node)?
        } else {
            return None;
        };
        Some(Self { node: node.id, at, towards, symbol, name: node.name.clone() })
    }

    pub fn paint(&self, painter: &Painter, projection: &Projection, is_selected: bool) {
        let Some(at) = projection.project(self.at) else { return };
        let colour = if is_selected { theme::accent() } else { theme::amber() };
        arrow(
            painter,
            at,
            at + projection.vector_to_screen(self.towards) * 44.0,
            Stroke::new(1.5, colour),
        );
        painter.circle_filled(at, 10.0, theme::panel());
        theme::write(painter, at, Align2::CENTER_CENTER, self.symbol, colour);
        theme::tag(
            painter,
            at + vec2(0.0, -13.0),
            Align2::CENTER_BOTTOM,
            &self.name,
            theme::text(),
        );
    }
}
