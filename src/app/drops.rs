//! Files that are dropped on the window: a mesh becomes a soft body, a picture becomes the selected
//! node's texture, and a scene is opened.

use std::collections::VecDeque;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use egui::{Context, Id, Modal};

use super::editing::templates;
use super::file_actions::{Destination, FileActions};
use super::session::Session;
use crate::assets::{MESH_EXTENSIONS, TEXTURE_EXTENSIONS};
use crate::files;
use crate::scene::Node;
use crate::scene::kinds::SoftBody;

#[derive(Default)]
pub struct Drops {
    /// Those after a mesh wait here while the user is asked about it.
    waiting: VecDeque<PathBuf>,
    #[cfg(all(unix, not(target_vendor = "apple")))]
    wayland: Option<super::wayland_drops::WaylandDrops>,
}

fn is(path: &Path, extensions: &[&str]) -> bool {
    extensions.contains(&files::extension(path).as_str())
}

impl Drops {
    #[cfg_attr(not(all(unix, not(target_vendor = "apple"))), expect(unused_variables))]
    pub fn new(creation: &eframe::CreationContext) -> Self {
        Self {
            waiting: VecDeque::new(),
            #[cfg(all(unix, not(target_vendor = "apple")))]
            wayland: super::wayland_drops::WaylandDrops::new(creation),
        }
    }

    /// Pictures go last, so that one lands on the mesh that came with it.
    pub fn add(&mut self, mut paths: Vec<PathBuf>) {
        paths.sort_by_key(|path| is(path, TEXTURE_EXTENSIONS));
        self.waiting.extend(paths);
    }

    pub fn ui(&mut self, ctx: &Context, session: &mut Session, file_actions: &mut FileActions) {
        self.add(ctx.input(|input| {
            input.raw.dropped_files.iter().map(|file| file.path().into()).collect()
        }));
        #[cfg(all(unix, not(target_vendor = "apple")))]
        self.add(self.wayland.iter().flat_map(|wayland| wayland.dropped()).collect());
        while let Some(path) = self.waiting.pop_front() {
            let selected = session.selected;
            if is(&path, MESH_EXTENSIONS) {
                match soft_body(session) {
                    Some(body) => return self.question_ui(ctx, session, &body, path),
                    None => add_body(session, &path),
                }
            } else if !is(&path, TEXTURE_EXTENSIONS) {
                file_actions.leave_scene(Destination::File(path), session);
            } else if !session.draft(|draft, _| templates::texture(draft, selected, &path)) {
                session.warn("Select a cloth, a soft body or a look, and then drop the picture on the window");
            }
        }
    }

    fn question_ui(&mut self, ctx: &Context, session: &mut Session, body: &Node, mesh: PathBuf) {
        let modal = Modal::new(Id::new("dropped mesh")).show(ctx, |ui| {
            let name = mesh.file_name().unwrap_or_default().display();
            ui.heading(format!("Use {name} as the mesh of `{}`?", body.name));
            ui.add_space(6.0);
            let labels = ["Replace its mesh", "Add another body", "Cancel"];
            ui.horizontal(|ui| labels.map(|label| ui.button(label).clicked())).inner
        });
        match modal.inner {
            [true, ..] => {
                session.draft(|draft, _| templates::replace_mesh(draft, body, &mesh));
                session.select(body.id);
            }
            [_, true, _] => add_body(session, &mesh),
            [.., cancel] if cancel || modal.should_close() => self.waiting.clear(),
            _ => self.waiting.push_front(mesh),
        }
    }
}

/// The selected node if it is a soft body, or else the scene's first.
fn soft_body(session: &Session) -> Option<Arc<Node>> {
    let selected = session.scene().node(session.selected).filter(|node| node.is::<SoftBody>());
    selected.or_else(|| Some(session.scene().active::<SoftBody>().next()?.0)).cloned()
}

fn add_body(session: &mut Session, mesh: &Path) {
    let body = session.draft(|draft, _| templates::soft_body(draft, mesh));
    session.select(body);
}
