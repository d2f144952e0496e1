//! A renderer that shows no window: on an EGL device, or through the system's own OpenGL on macOS
//! and Windows.

#![allow(unsafe_code)]

use std::any::Any;
use std::error::Error;

use glutin::config::{Config, ConfigSurfaceTypes, ConfigTemplateBuilder};
use glutin::context::{
    ContextApi, ContextAttributesBuilder, GlProfile, NotCurrentContext, Version,
};
use glutin::display::{Display, GlDisplay};
use winit::raw_window_handle::RawWindowHandle;

use super::Renderer;

type Result<T, E = Box<dyn Error>> = std::result::Result<T, E>;

const ADVICE: &str = if cfg!(any(windows, target_vendor = "apple")) {
    "The system's graphics driver must provide it"
} else {
    "It is reached through EGL. On Debian and Ubuntu, install libegl1, libegl-mesa0 and libgl1-mesa-dri"
};

pub struct Headless {
    pub renderer: Renderer,
    /// Fields drop in order, so the context outlives all that was made in it.
    _context: Box<dyn Any>,
}

impl Headless {
    pub fn new() -> Result<Self, String> {
        Self::open().map_err(|cause| format!("rendering needs OpenGL 3.3 ({cause}). {ADVICE}"))
    }

    #[cfg(not(any(windows, target_vendor = "apple")))]
    fn open() -> Result<Self> {
        use glutin::api::egl;
        let on = |device| {
            // SAFETY: the only pointer that could be invalid is the native display, and none is
            // given.
            let display =
                Display::Egl(unsafe { egl::display::Display::with_device(&device, None) }?);
            let (_, NotCurrentContext::Egl(context)) = new_context(&display, None)? else {
                unreachable!("an EGL display makes EGL contexts");
            };
            Self::in_current(&display, context.make_current_surfaceless()?)
        };
        let mut found = Err("there is no device".into());
        for device in egl::device::Device::query_devices()? {
            found = found.or_else(|_| on(device));
        }
        found
    }

    #[cfg(target_vendor = "apple")]
    fn open() -> Result<Self> {
        use glutin::display::DisplayApiPreference;
        use winit::raw_window_handle::AppKitDisplayHandle;
        // SAFETY: this handle holds no pointer.
        let display =
            unsafe { Display::new(AppKitDisplayHandle::new().into(), DisplayApiPreference::Cgl) }?;
        let (_, NotCurrentContext::Cgl(context)) = new_context(&display, None)?;
        Self::in_current(&display, context.make_current_surfaceless()?)
    }

    /// WGL makes a context only for a window, so this has one that is never shown.
    #[cfg(windows)]
    fn open() -> Result<Self> {
        use std::num::NonZero;

        use glutin::context::NotCurrentGlContext;
        use glutin::display::DisplayApiPreference;
        use glutin::surface::{SurfaceAttributesBuilder, WindowSurface};
        use winit::raw_window_handle::{HasWindowHandle, WindowsDisplayHandle};

        let events = winit::event_loop::EventLoop::new()?;
        #[expect(deprecated, reason = "the other way is from a running loop, and none is run")]
        let window = events
            .create_window(winit::window::Window::default_attributes().with_visible(false))?;
        let handle = window.window_handle()?.as_raw();
        let api = DisplayApiPreference::Wgl(Some(handle));
        // SAFETY: the window is valid, and is kept for as long as the context.
        let display = unsafe { Display::new(WindowsDisplayHandle::new().into(), api) }?;
        let (config, context) = new_context(&display, Some(handle))?;
        let attributes = SurfaceAttributesBuilder::<WindowSurface>::new().build(
            handle,
            NonZero::<u32>::MIN,
            NonZero::<u32>::MIN,
        );
        // SAFETY: the same, and the configuration is this display's.
        let surface = unsafe { display.create_window_surface(&config, &attributes) }?;
        Self::in_current(&display, (context.make_current(&surface)?, surface, window, events))
    }

    /// `context` is current, and has with it all that it needs.
    fn in_current(display: &Display, context: impl Any) -> Result<Self> {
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

/// An OpenGL 3.3 context, for `window` or for no surface at all.
fn new_context(
    display: &Display,
    window: Option<RawWindowHandle>,
) -> Result<(Config, NotCurrentContext)> {
    let template = match window {
        Some(window) => ConfigTemplateBuilder::new().compatible_with_native_window(window),
        None => ConfigTemplateBuilder::new().with_surface_type(ConfigSurfaceTypes::empty()),
    };
    // SAFETY: the only native window that the template may name is the caller's, which is open.
    let config = unsafe { display.find_configs(template.build()) }?
        .next()
        .ok_or("the device has no configuration")?;
    let attributes = ContextAttributesBuilder::new()
        .with_context_api(ContextApi::OpenGl(Some(Version::new(3, 3))))
        .with_profile(GlProfile::Core)
        .build(window);
    // SAFETY: the same, and the configuration is this display's.
    let context = unsafe { display.create_context(&config, &attributes) }?;
    Ok((config, context))
}
