//! A renderer with no window and no display, on an EGL device.

use std::any::Any;
use std::error::Error;

use super::Renderer;

pub struct Headless {
    pub renderer: Renderer,
    /// Fields drop in order, so the context outlives all that was made in it.
    _context: Box<dyn Any>,
}

impl Headless {
    pub fn new() -> Result<Self, String> {
        Self::on_any_device().map_err(|cause| {
            format!("rendering needs OpenGL 3.3 through EGL ({cause}). On Debian and Ubuntu, install libegl1, libegl-mesa0 and libgl1-mesa-dri")
        })
    }

    #[cfg(target_vendor = "apple")]
    fn on_any_device() -> Result<Self, Box<dyn Error>> {
        Err("macOS has no EGL: export from the editor".into())
    }

    #[cfg(not(target_vendor = "apple"))]
    fn on_any_device() -> Result<Self, Box<dyn Error>> {
        let mut result = Err("there is no device".into());
        for device in glutin::api::egl::device::Device::query_devices()? {
            result = result.or_else(|_| Self::on(&device));
        }
        result
    }

    #[cfg(not(target_vendor = "apple"))]
    #[allow(unsafe_code)]
    fn on(device: &glutin::api::egl::device::Device) -> Result<Self, Box<dyn Error>> {
        use glutin::config::{ConfigSurfaceTypes, ConfigTemplateBuilder};
        use glutin::context::{ContextApi, ContextAttributesBuilder, GlProfile, Version};
        use glutin::display::GlDisplay;

        // SAFETY: the only pointer that could be invalid is the native display, and none is given.
        let display = unsafe { glutin::api::egl::display::Display::with_device(device, None) }?;
        let template =
            ConfigTemplateBuilder::new().with_surface_type(ConfigSurfaceTypes::empty()).build();
        // SAFETY: the template names no native window.
        let config = unsafe { display.find_configs(template) }?
            .next()
            .ok_or("the device has no configuration")?;
        let attributes = ContextAttributesBuilder::new()
            .with_context_api(ContextApi::OpenGl(Some(Version::new(3, 3))))
            .with_profile(GlProfile::Core)
            .build(None);
        // SAFETY: the attributes name no native window, and the configuration is this display's.
        let context =
            unsafe { display.create_context(&config, &attributes) }?.make_current_surfaceless()?;
        // SAFETY: the functions are those of the context, which is current and outlives the
        // renderer.
        let gl = unsafe {
            three_d::context::Context::from_loader_function_cstr(|name| {
                display.get_proc_address(name)
            })
        };
        let renderer = Renderer::new(three_d::Context::from_gl_context(gl.into())?)?;
        Ok(Self { renderer, _context: Box::new(context) })
    }
}
