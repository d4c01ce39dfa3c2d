//! What every parent in the tree wants to know of a supervision event.

use ractor::{ActorId, SupervisionEvent};

/// The child that has ended, with the cause if it panicked or failed.
pub(crate) fn ended_child(event: SupervisionEvent) -> Option<(ActorId, Option<String>)> {
    match event {
        SupervisionEvent::ActorTerminated(child, ..) => Some((child.get_id(), None)),
        SupervisionEvent::ActorFailed(child, cause) => {
            Some((child.get_id(), Some(cause.to_string())))
        }
        _ => None,
    }
}
