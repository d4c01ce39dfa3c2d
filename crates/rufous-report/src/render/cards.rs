//! Lists of documents as HTML.

use maud::{Markup, html};

use crate::view::{Card, CardList, Movement};

pub(super) fn lists(lists: &[CardList]) -> Markup {
    html! {
        div.sides {
            @for list in lists {
                div.side {
                    p.caption { (list.caption) }
                    @for remark in &list.remarks { p.note { (remark) } }
                    @if let Some(request) = &list.request {
                        details { summary { "The request" } pre tabindex="0" { (request) } }
                    }
                    ol.hits { @for own in &list.cards { (card(own)) } }
                }
            }
        }
    }
}

fn card(card: &Card) -> Markup {
    let document = &card.document;
    let title = document.title.as_ref().unwrap_or(&card.id);
    html! {
        li.hit data-id=(card.id) {
            @if let Some(rank) = card.rank { span.rank { (rank) } }
            @if let Some(image) = &document.image {
                img src=(image) alt="" loading="lazy" referrerpolicy="no-referrer";
            }
            div.about {
                p.title {
                    @if let Some(link) = &document.link {
                        a href=(link) target="_blank" rel="noopener noreferrer" { (title) }
                    } @else { (title) }
                }
                @if let Some(text) = &document.text { p.text { (text) } }
                p.facts {
                    @if let Some((movement, words)) = &card.movement {
                        span class=(if *movement == Movement::Up { "up" } else { "down" }) { (words) }
                    }
                    @for remark in &card.remarks { span { (remark) } }
                    @if document.title.is_some() { span { "id " (card.id) } }
                    @for (name, value) in &document.fields { span { (name) ": " (value) } }
                }
            }
            span.mark { (card.grade) }
        }
    }
}
