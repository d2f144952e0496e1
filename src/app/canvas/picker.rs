//! A list to search: of nodes to add, or of the fields that a dropped wire could feed.

use egui::{
    Area, Button, Context, Frame, Id, Key, Modifiers, Order, Pos2, RichText, ScrollArea, TextEdit,
    Ui,
};

use super::pin::Pin;
use crate::app::session::Session;
use crate::app::{templates, theme};
use crate::scene::{Edit, Kind, NODE_WIDTH, Node, NodeId, Socket, kinds};

#[derive(Clone, Copy)]
enum Offer {
    /// Add a node of this kind, at this position in the graph.
    Node(&'static Kind, Pos2),
    Field {
        from: NodeId,
        node: NodeId,
        field: usize,
    },
}

struct Entry {
    offer: Offer,
    name: String,
    /// The category or the unit, which is shown beside the name and is searched too.
    aside: &'static str,
    help: &'static str,
}

pub struct Picker {
    at: Pos2,
    entries: Vec<Entry>,
    /// The end of a loose wire, which the new node must fit.
    pin: Option<Pin>,
    search: String,
    highlighted: usize,
    is_new: bool,
}

impl Picker {
    pub fn nodes(at: Pos2, place: Pos2, pin: Option<Pin>) -> Self {
        let entry = |aside, kind: &'static Kind| Entry {
            offer: Offer::Node(kind, place),
            name: kind.name.into(),
            aside,
            help: kind.help,
        };
        let entries = kinds::CATEGORIES
            .iter()
            .flat_map(|&(category, kinds)| kinds.iter().map(move |kind| entry(category, kind())));
        Self {
            at,
            entries: entries.collect(),
            pin,
            search: String::new(),
            highlighted: 0,
            is_new: true,
        }
    }

    pub fn fields(at: Pos2, from: NodeId, node: &Node, fields: &[usize]) -> Self {
        let entry = |&field: &usize| {
            let declared = &node.kind.fields[field];
            Entry {
                offer: Offer::Field { from, node: node.id, field },
                name: theme::words(declared.name),
                aside: declared.unit,
                help: declared.help,
            }
        };
        Self { entries: fields.iter().map(entry).collect(), ..Self::nodes(at, at, None) }
    }

    /// Shows the picker. Returns false once the user has chosen or dismissed it.
    pub fn ui(&mut self, ctx: &Context, session: &mut Session) -> bool {
        let area =
            Area::new(Id::new("picker")).order(Order::Foreground).fixed_pos(self.at).fade_in(false);
        let shown = area.show(ctx, |ui| {
            Frame::popup(ui.style()).show(ui, |ui| self.list_ui(ui, session)).inner
        });
        if let Some(offer) = shown.inner {
            self.accept(offer, session);
        }
        let dismissed = ctx.input(|input| input.key_pressed(Key::Escape))
            || (shown.response.clicked_elsewhere() && !self.is_new);
        self.is_new = false;
        shown.inner.is_none() && !dismissed
    }

    fn list_ui(&mut self, ui: &mut Ui, session: &Session) -> Option<Offer> {
        ui.set_width(200.0);
        let [down, up, enter] = [Key::ArrowDown, Key::ArrowUp, Key::Enter]
            .map(|key| ui.input_mut(|input| input.consume_key(Modifiers::NONE, key)));
        if self.is_new {
            // Keep the Shift+A that opened the picker out of the search field.
            ui.input_mut(|input| {
                input
                    .events
                    .retain(|event| !matches!(event, egui::Event::Text(text) if text == "A"))
            });
        }
        let field = ui.add(TextEdit::singleline(&mut self.search).hint_text("Search"));
        if !field.has_focus() {
            field.request_focus();
        }
        let (search, socket) = (
            self.search.trim().to_lowercase(),
            self.pin.and_then(|pin| pin.socket(session.scene())),
        );
        let fits = |entry: &&Entry| match (entry.offer, self.pin) {
            (Offer::Node(kind, _), Some(Pin::Input(..))) => kind.output == socket,
            (Offer::Node(kind, _), Some(Pin::Output(_))) => input_for(kind, socket).is_some(),
            _ => true,
        };
        let rank = |entry: &Entry| {
            let name = entry.name.to_lowercase();
            let texts = [
                name.starts_with(&search),
                name.contains(&search),
                entry.aside.to_lowercase().contains(&search),
                entry.help.to_lowercase().contains(&search),
            ];
            texts.iter().position(|&found| found)
        };
        let mut found: Vec<_> =
            self.entries.iter().filter(fits).filter(|entry| rank(entry).is_some()).collect();
        found.sort_by_key(|entry| rank(entry));
        let moved = if field.changed() {
            0
        } else {
            (self.highlighted + usize::from(down)).saturating_sub(up.into())
        };
        self.highlighted = moved.min(found.len().saturating_sub(1));

        let mut chosen = found.get(self.highlighted).filter(|_| enter).map(|entry| entry.offer);
        ScrollArea::vertical().max_height(300.0).min_scrolled_height(300.0).show(ui, |ui| {
            ui.spacing_mut().item_spacing.y = 0.0;
            if found.is_empty() {
                ui.weak("Nothing matches");
            }
            for (index, entry) in found.iter().enumerate() {
                let symbol = match entry.offer {
                    Offer::Node(kind, _) => RichText::new(theme::kind_icon(kind))
                        .color(theme::socket_colour(kind.output)),
                    Offer::Field { .. } => RichText::default(),
                };
                let button = Button::selectable(index == self.highlighted, (symbol, &entry.name))
                    .right_text(RichText::new(entry.aside).small().weak());
                let response = ui
                    .add(button.min_size([ui.available_width(), 0.0].into()))
                    .on_hover_text(entry.help);
                if index == self.highlighted && (down || up || field.changed()) {
                    response.scroll_to_me(None);
                }
                chosen = chosen.or(response.clicked().then_some(entry.offer));
            }
        });
        chosen
    }

    fn accept(&self, offer: Offer, session: &mut Session) {
        let (kind, place) = match offer {
            Offer::Field { from, node, field } => {
                return session.edit(Edit::Connect { from, node, field });
            }
            Offer::Node(kind, place) => (kind, glam::vec2(place.x, place.y).round()),
        };
        let socket = self.pin.and_then(|pin| pin.socket(session.scene()));
        let place = if matches!(self.pin, Some(Pin::Input(..))) {
            place - glam::Vec2::X * NODE_WIDTH
        } else {
            place
        };
        let (add, id) = templates::add(session.scene(), kind, place, socket == Some(Socket::Shape));
        let wire = self.pin.and_then(|pin| match pin {
            Pin::Output(from) => {
                Some(Edit::Connect { from, node: id, field: input_for(kind, socket)? })
            }
            Pin::Input(node, field) => Some(Edit::Connect { from: id, node, field }),
        });
        session.edit(Edit::Many([add].into_iter().chain(wire).collect()));
        session.select(id);
    }
}

fn input_for(kind: &Kind, socket: Option<Socket>) -> Option<usize> {
    kind.fields.iter().position(|field| field.socket == socket)
}
