//! Draws triangles whose shader places each vertex by its number alone.
//!
//! OpenGL wants a vertex array for that too, and three-d binds one only along with an attribute.

#![allow(unsafe_code)]

use three_d::context::{HasContext, VertexArray};
use three_d::{Blend, Context, CoreError, DepthTest, Program, RenderStates, Viewport, WriteMask};

pub struct Triangles {
    gl: Context,
    empty: VertexArray,
}

impl Triangles {
    pub fn new(gl: &Context) -> Result<Self, CoreError> {
        // SAFETY: the context is current.
        let empty = unsafe { gl.create_vertex_array() }.map_err(CoreError::ContextCreation)?;
        Ok(Self { gl: gl.clone(), empty })
    }

    pub fn draw(&self, program: &Program, states: RenderStates, viewport: Viewport, count: u32) {
        // SAFETY: the array is this context's, and has no attribute that a vertex could read.
        unsafe { self.gl.bind_vertex_array(Some(self.empty)) };
        program.draw_arrays(states, viewport, 3 * count);
    }

    /// Draws the one triangle that covers the viewport, and leaves the depths alone.
    pub fn cover(&self, program: &Program, blend: Blend, viewport: Viewport) {
        let states = RenderStates {
            write_mask: WriteMask::COLOR,
            depth_test: DepthTest::Always,
            blend,
            ..RenderStates::default()
        };
        self.draw(program, states, viewport, 1);
    }
}

impl Drop for Triangles {
    fn drop(&mut self) {
        // SAFETY: a renderer is dropped while its context is current.
        unsafe { self.gl.delete_vertex_array(self.empty) };
    }
}
