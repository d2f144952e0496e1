//! A list to search: of nodes to add or to find, or of the fields that a dropped wire could feed.

use egui::{
    Area, Button, Context, Frame, Id, Key, Modifiers, Order, Pos2, RichText, ScrollArea, TextEdit,
    Ui,
};

use super::offers::{self, Entry, Offer};
use super::pin::Pin;
use crate::app::session::Session;

/// Only this many of the entries that match are listed.
const MOST_LISTED: usize = 200;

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
    pub fn new(at: Pos2, entries: Vec<Entry>, pin: Option<Pin>) -> Self {
        Self { at, entries, pin, search: String::new(), highlighted: 0, is_new: true }
    }

    /// Shows the picker. Returns false once the user has chosen or dismissed it.
    pub fn ui(&mut self, ctx: &Context, session: &mut Session) -> bool {
        let area =
            Area::new(Id::new("picker")).order(Order::Foreground).fixed_pos(self.at).fade_in(false);
        let shown = area.show(ctx, |ui| {
            Frame::popup(ui.style()).show(ui, |ui| self.list_ui(ui, session)).inner
        });
        if let Some(offer) = shown.inner {
            offers::accept(offer, self.pin, session);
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
        let fitting = self.entries.iter().filter(|entry| entry.fits(self.pin, socket));
        let mut found = Vec::from_iter(fitting.filter(|entry| entry.rank(&search).is_some()));
        found.sort_by_cached_key(|entry| entry.rank(&search));
        found.truncate(MOST_LISTED);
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
                let symbol = RichText::new(entry.symbol.0).color(entry.symbol.1);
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
}
