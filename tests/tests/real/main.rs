//! The second suite: tests that need outside data or a real service.

mod kolibri;
