//! Keeps the opaque surfaces that stand still from one frame to the next.
//!
//! They are drawn once with the first light and once without, and into a shadow map of their own.
//! A frame then only mixes the two pictures by the shadows of what moves.

use std::sync::Arc;

use glam::Vec3;
use three_d::DepthTexture2D;

use super::View;
use super::draw_list::DrawList;
use super::framebuffer::Framebuffer;
use super::instances::Placed;
use super::lights::ShaderLight;
use super::meshes::GpuMesh;
use super::surface::Surface;
use crate::looks::Sky;

/// A surface is still once it has been the same for this many frames.
const SETTLED: u32 = 8;

#[derive(Default)]
pub struct Scenery {
    setting: Option<Setting>,
    /// The opaque surfaces of the last frame, each with the frames for which it has been the same.
    surfaces: Vec<(Surface, Arc<GpuMesh>, u32)>,
    pub(super) pictures: Option<Pictures>,
}

/// All that a surface's picture depends on, besides the surfaces.
#[derive(PartialEq)]
struct Setting {
    view: View,
    size: [u32; 2],
    background: Option<Vec3>,
    sky: Sky,
    has_grid: bool,
    lights: Vec<ShaderLight>,
}

pub struct Pictures {
    pub lit: Framebuffer,
    pub shaded: Framebuffer,
    /// A surface looks up its shadows a little way out along these.
    pub normals: Framebuffer,
    pub shadow_map: DepthTexture2D,
}

impl Scenery {
    /// Sorts the opaque surfaces of a frame into the still and the moving. The pictures are dropped
    /// unless they are of just those that are still.
    pub(super) fn sort<'a>(
        &mut self,
        draw_list: &DrawList,
        size: [u32; 2],
        solid: &[Placed<'a>],
    ) -> [Vec<Placed<'a>>; 2] {
        let &DrawList { view, background, ref sky, ref lights, shown, .. } = draw_list;
        let setting = Some(Setting {
            view,
            size,
            background,
            sky: sky.clone(),
            has_grid: shown.helpers,
            lights: lights.clone(),
        });
        let mut old = std::mem::take(&mut self.surfaces);
        if self.setting != setting {
            (self.setting, self.pictures) = (setting, None);
            old.clear();
        }
        let were_still = old.iter().filter(|own| own.2 >= SETTLED).count();
        let (mut sorted, mut kept) = ([Vec::new(), Vec::new()], 0);
        for (index, &(surface, mesh)) in solid.iter().enumerate() {
            let same = old.get(index).filter(|(own, own_mesh, _)| {
                Arc::ptr_eq(own_mesh, mesh)
                    && own.is_drawn_like(surface)
                    && (own.pose, own.material.colour) == (surface.pose, surface.material.colour)
            });
            let frames = same.map_or(0, |own| own.2.saturating_add(1));
            kept += usize::from(frames > SETTLED);
            sorted[usize::from(frames < SETTLED)].push((surface, mesh));
            self.surfaces.push((surface.clone(), mesh.clone(), frames));
        }
        if kept != were_still || kept != sorted[0].len() {
            self.pictures = None;
        }
        sorted
    }
}
