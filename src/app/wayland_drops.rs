//! Takes the files that are dropped on the window under Wayland, where winit reports none.
//!
//! It binds a data device of its own on the window's connection, and serves that on a thread.

use std::ffi::OsString;
use std::io::{self, Read};
use std::os::fd::AsFd;
use std::os::unix::ffi::OsStringExt;
use std::path::PathBuf;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::sync::mpsc::{self, Receiver, Sender};
use std::thread::JoinHandle;

use wayland_client::backend::Backend;
use wayland_client::globals::{GlobalListContents, registry_queue_init};
use wayland_client::protocol::wl_callback::{self, WlCallback};
use wayland_client::protocol::wl_data_device::{self, WlDataDevice};
use wayland_client::protocol::wl_data_device_manager::{DndAction, WlDataDeviceManager};
use wayland_client::protocol::wl_data_offer::{self, WlDataOffer};
use wayland_client::protocol::wl_registry::{self, WlRegistry};
use wayland_client::protocol::wl_seat::WlSeat;
use wayland_client::{
    Connection, Dispatch, Proxy, QueueHandle, delegate_noop, event_created_child,
};
use winit::raw_window_handle::{HasDisplayHandle, RawDisplayHandle};

/// The type in which file managers offer files.
const URI_LIST: &str = "text/uri-list";

/// It must be dropped before the window's connection is closed.
pub struct WaylandDrops {
    dropped: Receiver<Vec<PathBuf>>,
    connection: Connection,
    queue: QueueHandle<Listener>,
    thread: Option<JoinHandle<()>>,
}

struct Listener {
    ctx: egui::Context,
    dropped: Sender<Vec<PathBuf>>,
    /// What is being dragged over the window.
    offer: Option<WlDataOffer>,
    is_done: bool,
}

impl WaylandDrops {
    /// `None` if the window is not on Wayland, or the desktop has no drag and drop.
    pub fn new(creation: &eframe::CreationContext) -> Option<Self> {
        let RawDisplayHandle::Wayland(handle) = creation.display_handle().ok()?.as_raw() else {
            return None;
        };
        #[expect(unsafe_code)]
        // SAFETY: The display is the window's, which is open until the editor has dropped this.
        let backend = unsafe { Backend::from_foreign_display(handle.display.as_ptr().cast()) };
        let connection = Connection::from_backend(backend);
        let (globals, mut events) = registry_queue_init(&connection).ok()?;
        let queue = events.handle();
        let manager: WlDataDeviceManager = globals.bind(&queue, 3..=3, ()).ok()?;
        let seat: WlSeat = globals.bind(&queue, 1..=1, ()).ok()?;
        manager.get_data_device(&seat, &queue, ());
        let ((sender, dropped), ctx) = (mpsc::channel(), creation.egui_ctx.clone());
        let mut listener = Listener { ctx, dropped: sender, offer: None, is_done: false };
        let thread = std::thread::spawn(move || {
            while !listener.is_done && events.blocking_dispatch(&mut listener).is_ok() {}
        });
        Some(Self { dropped, connection, queue, thread: Some(thread) })
    }

    /// The files that were dropped since the last call.
    pub fn dropped(&self) -> impl Iterator<Item = PathBuf> {
        self.dropped.try_iter().flatten()
    }
}

impl Drop for WaylandDrops {
    fn drop(&mut self) {
        // The answer to this ends the thread.
        self.connection.display().sync(&self.queue, ());
        self.connection.flush().ok();
        self.thread.take().map(JoinHandle::join);
    }
}

impl Listener {
    /// Reads the list on another thread, since the program that sends it may be slow.
    fn receive(&self, offer: WlDataOffer, connection: Connection) -> io::Result<()> {
        let (mut reader, writer) = io::pipe()?;
        offer.receive(URI_LIST.into(), writer.as_fd());
        drop(writer);
        connection.flush().map_err(io::Error::other)?;
        let (dropped, ctx) = (self.dropped.clone(), self.ctx.clone());
        std::thread::spawn(move || {
            let mut list = String::new();
            reader.read_to_string(&mut list).ok();
            if dropped.send(paths_in(&list)).is_ok() {
                offer.finish();
                offer.destroy();
                ctx.request_repaint();
            }
        });
        Ok(())
    }
}

/// The local files of a list of URIs, as RFC 2483 has it.
fn paths_in(list: &str) -> Vec<PathBuf> {
    let path = |line: &str| {
        let rest = line.strip_prefix("file://")?;
        let bytes = percent_encoding::percent_decode_str(&rest[rest.find('/')?..]);
        Some(OsString::from_vec(bytes.collect()).into())
    };
    list.lines().filter_map(path).collect()
}

fn has_files(offer: &WlDataOffer) -> bool {
    offer.data::<AtomicBool>().is_some_and(|has_files| has_files.load(Relaxed))
}

impl Dispatch<WlDataDevice, ()> for Listener {
    fn event(
        listener: &mut Self,
        _: &WlDataDevice,
        event: wl_data_device::Event,
        _: &(),
        connection: &Connection,
        _: &QueueHandle<Self>,
    ) {
        match event {
            wl_data_device::Event::Enter { serial, id: Some(offer), .. } => {
                if has_files(&offer) {
                    offer.accept(serial, Some(URI_LIST.into()));
                    offer.set_actions(DndAction::Copy, DndAction::Copy);
                }
                listener.offer = Some(offer);
            }
            wl_data_device::Event::Drop => {
                if let Some(offer) = listener.offer.take_if(|offer| has_files(offer)) {
                    listener.receive(offer, connection.clone()).ok();
                }
            }
            wl_data_device::Event::Leave => {
                listener.offer.take().iter().for_each(WlDataOffer::destroy)
            }
            // eframe has a device of its own for the clipboard.
            wl_data_device::Event::Selection { id: Some(offer) } => offer.destroy(),
            _ => {}
        }
    }

    event_created_child!(Listener, WlDataDevice, [
        wl_data_device::EVT_DATA_OFFER_OPCODE => (WlDataOffer, AtomicBool::new(false)),
    ]);
}

/// An offer's data says whether it has files.
impl Dispatch<WlDataOffer, AtomicBool> for Listener {
    fn event(
        _: &mut Self,
        _: &WlDataOffer,
        event: wl_data_offer::Event,
        has_files: &AtomicBool,
        _: &Connection,
        _: &QueueHandle<Self>,
    ) {
        if matches!(event, wl_data_offer::Event::Offer { mime_type } if mime_type == URI_LIST) {
            has_files.store(true, Relaxed);
        }
    }
}

impl Dispatch<WlCallback, ()> for Listener {
    fn event(
        listener: &mut Self,
        _: &WlCallback,
        _: wl_callback::Event,
        _: &(),
        _: &Connection,
        _: &QueueHandle<Self>,
    ) {
        listener.is_done = true;
    }
}

impl Dispatch<WlRegistry, GlobalListContents> for Listener {
    fn event(
        _: &mut Self,
        _: &WlRegistry,
        _: wl_registry::Event,
        _: &GlobalListContents,
        _: &Connection,
        _: &QueueHandle<Self>,
    ) {
    }
}

delegate_noop!(Listener: WlDataDeviceManager);
delegate_noop!(Listener: ignore WlSeat);

#[cfg(test)]
mod tests {
    #[test]
    fn a_list_of_uris_gives_its_local_files() {
        let list = "# files\r\nfile:///a/tea%20pot.obj\r\nhttps://example.org/b.png\r\nfile://localhost/%C3%A9.ron\r\n";
        assert_eq!(
            super::paths_in(list),
            ["/a/tea pot.obj", "/é.ron"].map(std::path::PathBuf::from)
        );
    }
}
