//! The editor's interface, driven with no window and no OpenGL.

mod animating;
mod building;
mod courses;
mod files;
mod graph;
mod handles;
mod inspector;
mod laboratory;
mod lessons;
mod time;
mod viewport;

use egui::{Key, Modifiers, Pos2, vec2};
use egui_kittest::Harness;
use egui_kittest::kittest::Queryable;
use glam::{Vec3, vec3};

use super::file_actions::Destination;
use super::{App, Opened, Session};
use crate::scene::Scene;

type Editor = Harness<'static, App>;

fn editor(nodes: &str) -> Editor {
    let scene = Scene::from_ron(&format!("(version: 1, nodes: {{{nodes}}})"), "a.ron").unwrap();
    let mut editor = Harness::builder().with_size([1280.0, 720.0]).build_eframe(|creation| {
        App::new(creation, Opened { scene, ..Opened::default() }).unwrap()
    });
    editor.run_steps(3);
    editor
}

fn text(editor: &Editor) -> String {
    editor.state().session.scene().to_ron("a.ron")
}

fn place(editor: &Editor, label: &str) -> Pos2 {
    editor.get_by_label(label).rect().center()
}

fn drag(editor: &mut Editor, from: Pos2, to: Pos2) {
    editor.hover_at(from);
    editor.drag_at(from);
    (1..=4).for_each(|step| editor.hover_at(from.lerp(to, step as f32 / 4.0)));
    editor.drop_at(to);
    editor.run_steps(3);
}

fn wire(editor: &mut Editor, from: &str, to: &str) {
    let (from, to) = (place(editor, from), place(editor, to));
    drag(editor, from, to);
}

fn press(editor: &mut Editor, modifiers: Modifiers, key: Key) {
    editor.key_press_modifiers(modifiers, key);
    editor.run_steps(2);
}

fn click(editor: &mut Editor, label: &str) {
    editor.get_by_label(label).click();
    editor.run_steps(3);
}

fn search(editor: &mut Editor, words: &str) {
    editor.event(egui::Event::Text(words.into()));
    press(editor, Modifiers::NONE, Key::Enter);
}

/// Runs frames until the run's thread has handled every command and `done` holds.
fn wait(editor: &mut Editor, done: impl Fn(&Session) -> bool) {
    let finished = (0..10_000).any(|_| {
        std::thread::sleep(std::time::Duration::from_millis(2));
        editor.step();
        editor.state().session.player.has_heard_all() && done(&editor.state().session)
    });
    assert!(finished);
}

fn session(editor: &Editor) -> &Session {
    &editor.state().session
}

fn shows(editor: &Editor, words: &str) -> bool {
    editor.query_all_by_label_contains(words).next().is_some()
}

/// Pauses at a step.
fn seek(editor: &mut Editor, step: i64) {
    editor.state_mut().session.player.send(crate::timeline::Command::Seek(step));
    wait(editor, |session| session.world().step == step);
}

fn click_at(editor: &mut Editor, at: Pos2) {
    editor.hover_at(at);
    editor.drag_at(at);
    editor.drop_at(at);
    editor.run_steps(3);
}

/// A field of a node that holds three numbers.
fn vector(editor: &Editor, node: &str, field: &str) -> Vec3 {
    match session(editor).scene().named(node).unwrap().value(field) {
        Some(&crate::scene::Value::Vector(vector)) => vector,
        other => panic!("{other:?}"),
    }
}

/// An editor that is paused at time 0.
fn at_start(nodes: &str) -> Editor {
    let mut editor = editor(nodes);
    seek(&mut editor, 0);
    editor
}

/// Waits until the run has taken in every edit.
fn settle(editor: &mut Editor) {
    wait(editor, |session| session.player.status.seeking.is_none());
    editor.step();
}

/// Where a point of the world is on the screen.
fn seen(editor: &Editor, point: Vec3) -> Pos2 {
    let rect = editor.get_by_label("Viewport").rect();
    let pixel =
        editor.state().viewport.view.project(point, glam::vec2(rect.width(), rect.height()));
    rect.min + egui::Vec2::from(pixel.unwrap().to_array())
}

fn click_on(editor: &mut Editor, point: Vec3) {
    let at = seen(editor, point);
    click_at(editor, at);
    settle(editor);
}

fn drag_between(editor: &mut Editor, from: Vec3, to: Vec3) {
    let (from, to) = (seen(editor, from), seen(editor, to));
    drag(editor, from, to);
    settle(editor);
}

/// Does something while modifier keys are down.
fn holding(editor: &mut Editor, modifiers: Modifiers, act: impl FnOnce(&mut Editor)) {
    editor.event(egui::Event::ModifiersChanged(modifiers));
    act(editor);
    editor.event(egui::Event::ModifiersChanged(Modifiers::NONE));
    editor.step();
}

fn menu(editor: &mut Editor, title: &str, item: &str) {
    click(editor, title);
    editor.get_by_label_contains(item).click();
    editor.run_steps(3);
    settle(editor);
}

/// Where a node's particles are.
fn points(editor: &Editor, node: &str) -> Vec<Vec3> {
    let (world, id) = (session(editor).world(), session(editor).scene().named(node).unwrap().id);
    world.groups[world.model.group_of(id).unwrap()].points()
}

fn selected(editor: &Editor) -> &str {
    &session(editor).scene().node(session(editor).selected).unwrap().name
}

#[track_caller]
fn assert_near(actual: Vec3, expected: Vec3, metres: f32) {
    assert!(actual.distance(expected) < metres, "{actual} is not {expected}");
}

/// A camera that looks down the Z axis at the origin, which is then in the middle of the viewport.
const EYE: &str = r#""eye": Camera(position: (0, 0, 5), target: (0, 0, 0))"#;
