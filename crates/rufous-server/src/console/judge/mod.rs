//! The Judge page: the owner's, and the one that a rater's link opens.

mod adviser;
mod card;
mod chooser;
mod desk;
mod desks;
mod links;
mod offer;
mod owner;
mod page;
mod rater;

pub(super) use self::desks::Desks;
pub(super) use self::owner::routes as owner_routes;
pub(super) use self::page::grades;
pub(super) use self::rater::routes as rater_routes;
