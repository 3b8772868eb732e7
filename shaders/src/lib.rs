//! The kernels that gpureel runs itself.
//!
//! This crate knows no device. It is internal to `gpureel`.

pub mod bytes;
