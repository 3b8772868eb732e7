//! `gpureel devices`.

use std::io::Write;

use crate::console;
use crate::failure::Result;

pub fn list() -> Result {
    let devices = gpureel::devices();
    if devices.is_empty() {
        // The engine's error says what to install.
        gpureel::Engine::new()?;
    }
    console::print(|out| {
        devices.iter().enumerate().try_for_each(|(index, device)| {
            let (name, kind, driver) = (device.name(), device.kind(), device.driver());
            let (backend, api) = (device.backend(), device.api());
            writeln!(out, "{index}: {name}\n   {kind}; {backend} on {api}; {driver}")
        })
    })
}
