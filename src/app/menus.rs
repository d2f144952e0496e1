//! The menu bar, the viewport's menu and the help sheet, all from the table of bindings.

use egui::{Align, Button, Context, Grid, Layout, MenuBar, RichText, ScrollArea, Ui, Window};

use super::App;
use super::bindings::{self, Action, Binding, MENUS, MOUSE, OF_THE_VIEWPORT, Scope};
use super::file_actions::Destination;
use super::theme::icon;

impl App {
    fn items_ui<'a>(&mut self, ui: &mut Ui, bindings: impl IntoIterator<Item = &'a Binding>) {
        for binding in bindings {
            let tick = RichText::new(icon::CHECK).color(if self.is_on(binding.action) {
                super::theme::accent()
            } else {
                egui::Color32::TRANSPARENT
            });
            let button = Button::new((tick, binding.label)).shortcut_text(
                binding.keys_text(ui.ctx(), &self.session.preferences).unwrap_or_default(),
            );
            if ui.add_enabled(self.allows(binding.action), button).clicked() {
                self.perform(ui.ctx(), binding.action);
            }
        }
    }

    pub(super) fn menu_bar_ui(&mut self, ui: &mut Ui) {
        MenuBar::new().ui(ui, |ui| {
            for (title, bindings) in MENUS {
                ui.menu_button(title, |ui| {
                    self.items_ui(ui, bindings);
                    if title == "File" {
                        self.recent_ui(ui);
                    }
                });
            }
            ui.with_layout(Layout::right_to_left(Align::Center), |ui| {
                for (action, symbol, label) in [
                    (Action::Export, icon::EXPORT, "Export"),
                    (Action::Laboratory, icon::FLASK, "Laboratory"),
                    (Action::Gallery, icon::SQUARES_FOUR, "Gallery"),
                ] {
                    if ui
                        .add_enabled(
                            self.allows(action),
                            Button::selectable(self.is_on(action), format!("{symbol} {label}")),
                        )
                        .clicked()
                    {
                        self.perform(ui.ctx(), action);
                    }
                }
            });
        });
    }

    fn recent_ui(&mut self, ui: &mut Ui) {
        let recent = self.session.preferences.recent.clone();
        if !recent.is_empty() {
            ui.separator();
        }
        for path in recent {
            let name = path.file_name().unwrap_or_default().to_string_lossy();
            if ui.button((icon::CLOCK, name)).on_hover_text(path.to_string_lossy()).clicked() {
                self.file_actions.leave_scene(Destination::File(path), &mut self.session);
            }
        }
    }

    pub(super) fn viewport_menu_ui(&mut self, ui: &mut Ui) {
        self.viewport
            .right_clicked
            .inspect(|&hit| super::measure_menu::measure_ui(ui, hit, &mut self.session));
        for (title, bindings) in MENUS
            .into_iter()
            .filter(|(title, _)| ["View", "Show", "Simulate", "Build"].contains(title))
        {
            ui.menu_button(title, |ui| self.items_ui(ui, bindings));
        }
        ui.separator();
        let kind = self.selected_kind();
        let fits = |binding: &&Binding| !matches!(binding.scope, Scope::Selected(wanted) if wanted != kind);
        self.items_ui(
            ui,
            bindings::all()
                .filter(|binding| binding.action == Action::Snapshot)
                .chain(OF_THE_VIEWPORT.iter().filter(fits)),
        );
    }

    pub(super) fn help_ui(&mut self, ctx: &Context) {
        let keys = |wanted: fn(Scope) -> bool| {
            let line = |binding: &Binding| {
                let whose = if let Scope::Selected(kind) = binding.scope {
                    format!("{kind}: ")
                } else {
                    String::new()
                };
                Some((
                    whose + binding.label.trim_end_matches('…'),
                    binding.keys_text(ctx, &self.session.preferences)?,
                ))
            };
            bindings::all()
                .filter(|binding| wanted(binding.scope))
                .filter_map(line)
                .collect::<Vec<_>>()
        };
        let columns = [
            ("Mouse", MOUSE.iter().map(|&(what, how)| (what.into(), how.into())).collect()),
            ("Keys", keys(|scope| scope == Scope::Anywhere)),
            ("Keys over the viewport", keys(|scope| scope != Scope::Anywhere)),
        ];
        Window::new("Mouse and keys")
            .open(&mut self.shows_help)
            .collapsible(false)
            .auto_sized()
            .default_pos([200.0, 40.0])
            .show(ctx, |ui| {
                ScrollArea::vertical().max_height(ctx.content_rect().height() - 110.0).show(
                    ui,
                    |ui| {
                        ui.spacing_mut().interact_size.y = 17.0;
                        ui.horizontal_top(|ui| {
                            for (title, lines) in columns {
                                Grid::new(title).spacing([16.0, 0.0]).show(ui, |ui| {
                                    ui.heading(title);
                                    for (what, how) in lines {
                                        ui.end_row();
                                        ui.label(what);
                                        ui.weak(how);
                                    }
                                });
                                ui.add_space(16.0);
                            }
                        });
                    },
                );
            });
    }
}
