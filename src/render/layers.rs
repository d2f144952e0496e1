//! The order in which a frame is drawn: opaque geometry, then liquids, and then translucent geometry.

use std::convert::Infallible;
use std::sync::Arc;

use three_d::{ClearState, Context, Cull, DepthTexture2D};

use super::draw_list::DrawList;
use super::framebuffer::{Framebuffer, draw_into};
use super::instances::{BatchInstances, Placed, SurfaceInstances};
use super::meshes::GpuMesh;
use super::pass::Pass;
use super::surface::Surface;
use super::vertices::Geometry;

/// All of a frame but its kept scenery, on the GPU.
pub struct Layers<'a> {
    pub moving: Vec<SurfaceInstances<'a>>,
    pub liquids: Vec<SurfaceInstances<'a>>,
    pub transparent: Vec<SurfaceInstances<'a>>,
    pub opaque: Vec<BatchInstances<'a>>,
    pub blended: Vec<BatchInstances<'a>>,
}

impl Layers<'_> {
    /// Draws over what the framebuffer has.
    pub fn draw(&self, gl: &Context, pass: &Pass, framebuffer: &Framebuffer) {
        let (target, colour_only) =
            (framebuffer.target(), framebuffer.colour.as_color_target(None));
        let draw_transparent =
            |cull| self.transparent.iter().for_each(|own| pass.draw_surfaces(own, cull));
        draw_into(&target, ClearState::none(), || {
            self.opaque.iter().for_each(|instances| pass.draw_batch(instances));
            draw_solid(pass, &self.moving);
            // Translucent surfaces draw their back faces before the blended particles, and their
            // front faces after.
            draw_transparent(Cull::Front);
        });
        for liquid in &self.liquids {
            let backdrop = Framebuffer::new::<[u8; 4]>(gl, framebuffer.size());
            draw_into(&backdrop.target(), ClearState::none(), || {
                pass.draw_backdrop(framebuffer, liquid)
            });
            draw_into(&target, ClearState::none(), || pass.draw_liquid(liquid, &backdrop));
        }
        for run in self.blended.chunk_by(|a, b| a.batch.is_soft() == b.batch.is_soft()) {
            let draw = || {
                run.iter().for_each(|instances| pass.draw_batch(instances));
                Ok::<_, Infallible>(())
            };
            let Ok(()) = if run[0].batch.is_soft() {
                colour_only.write(draw).map(drop)
            } else {
                target.write(draw).map(drop)
            };
        }
        draw_into(&target, ClearState::none(), || draw_transparent(Cull::Back));
    }
}

/// `solids` is the side of closed shapes to leave out. With only their backs, the map tells how near they are
/// to what they shade.
pub fn cast_shadows(
    pass: &Pass,
    map: &DepthTexture2D,
    surfaces: &[SurfaceInstances],
    batches: &[BatchInstances],
    solids: Cull,
) {
    let Ok(_) = map.as_depth_target().clear(ClearState::depth(1.0)).write::<Infallible>(|| {
        let casters = surfaces.iter().filter(|own| !own.first.open && own.first.ground.is_none());
        for surfaces in casters {
            let is_solid =
                matches!(&surfaces.first.geometry, Geometry::Rigid(shape, _) if shape.has_volume());
            pass.draw_surfaces(surfaces, if is_solid { solids } else { Cull::None });
        }
        batches.iter().for_each(|instances| pass.draw_batch(instances));
        Ok(())
    });
}

pub fn draw_solid(pass: &Pass, all: &[SurfaceInstances]) {
    // Ground planes come last, so the depth test rejects more of them.
    let those = |is_ground| all.iter().filter(move |own| own.first.ground.is_some() == is_ground);
    for surfaces in those(false).chain(those(true)) {
        pass.draw_surfaces(surfaces, if surfaces.first.open { Cull::Front } else { Cull::None });
    }
}

/// The opaque surfaces, the liquids, and the translucent surfaces from back to front. Each takes the next mesh.
pub fn in_drawing_order<'a>(
    draw_list: &'a DrawList,
    meshes: impl Iterator<Item = &'a Arc<GpuMesh>>,
) -> [Vec<Placed<'a>>; 3] {
    let surfaces =
        draw_list.surfaces.iter().zip(meshes).filter(|(_, mesh)| mesh.corners.count() > 0);
    let (liquids, surfaces): (Vec<_>, Vec<_>) =
        surfaces.partition(|(surface, _)| surface.liquid.is_some());
    let (solid, mut transparent): (Vec<_>, Vec<_>) =
        surfaces.into_iter().partition(|(surface, _)| surface.material.is_opaque());
    let depth = |surface: &Surface| {
        surface.middle().map_or(f32::INFINITY, |middle| draw_list.view.depth(middle))
    };
    transparent.sort_by(|a, b| depth(b.0).total_cmp(&depth(a.0)));
    [solid, liquids, transparent]
}
