//! Collects what the Vulkan validation layer reports, which wgpu passes to `log`.

use std::sync::{Mutex, Once, PoisonError};

use log::{Level, LevelFilter, Log, Metadata, Record};

static REPORTS: Mutex<Vec<String>> = Mutex::new(Vec::new());

struct Collector;

impl Log for Collector {
    fn enabled(&self, metadata: &Metadata<'_>) -> bool {
        metadata.target().starts_with("wgpu_hal::vulkan::instance")
    }

    fn log(&self, record: &Record<'_>) {
        if !self.enabled(record.metadata()) {
            return;
        }
        let message = record.args().to_string();
        // The loader's own complaints about other drivers are GENERAL, not VALIDATION.
        let is_finding = record.level() <= Level::Warn && message.starts_with("VALIDATION");
        // A layer older than the driver objects to being asked about what it has not heard of.
        let is_about_its_age =
            message.contains("vkGetPhysicalDevice") && message.contains("unknown VkStructureType");
        if (is_finding && !is_about_its_age) || message.contains("unable to find layer") {
            REPORTS.lock().unwrap_or_else(PoisonError::into_inner).push(message);
        }
    }

    fn flush(&self) {}
}

pub(crate) fn collect() {
    static INSTALL: Once = Once::new();
    INSTALL.call_once(|| {
        log::set_logger(&Collector).expect("no other logger is installed");
        log::set_max_level(LevelFilter::Debug);
    });
}

/// Fails if the validation layer is missing or has reported anything in this process.
pub fn assert_no_validation_errors() {
    let reports = REPORTS.lock().unwrap_or_else(PoisonError::into_inner).clone();
    assert!(reports.is_empty(), "{} validation reports; the first:\n{}", reports.len(), reports[0]);
}
