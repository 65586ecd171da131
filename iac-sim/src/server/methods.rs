//! The public methods that every platform's `Config` and `Simulator` have.
//!
//! They are macros and not a trait, so that a test calls them without importing anything.

/// For a `Config` with a field `server: Settings`.
macro_rules! settings_methods {
    () => {
        /// How long every request waits before it is handled.
        pub fn latency(mut self, latency: std::time::Duration) -> Self {
            self.server.latency = latency;
            self
        }

        /// Writes every exchange to this file as a line of JSON, replacing what the file held.
        /// Simulators that start before any of them is used may share one file.
        pub fn log_file(mut self, path: impl Into<std::path::PathBuf>) -> Self {
            self.server.log_file = Some(path.into());
            self
        }

        /// Writes the same log to a new file in the folder `IAC_SIM_LOG_DIR`, if that is set.
        pub fn log_to_env_dir(mut self) -> Self {
            self.server.log_to_env_dir = true;
            self
        }
    };
}

/// For a `Simulator` with a field `server: Server`, given the field that hooks receive.
macro_rules! traffic_methods {
    ($field:ident: $inside:ty) => {
        /// The exchanges that have ended, in order of arrival.
        pub fn exchanges(&self) -> Vec<$crate::Exchange> {
            self.server.traffic.recorder.exchanges()
        }

        /// How many requests have arrived: the [number](crate::Exchange::number) of the last.
        pub fn request_count(&self) -> u64 {
            self.server.traffic.recorder.arrived()
        }

        /// Makes the selected requests go wrong.
        pub fn inject(&self, when: $crate::When, fault: $crate::Fault) -> $crate::Injection {
            self.server.traffic.rules.inject(when, fault)
        }

        /// Runs `hook` before each selected request is handled. Others are served meanwhile.
        pub fn before_request(
            &self,
            when: $crate::When,
            mut hook: impl FnMut(&$inside) + Send + 'static,
        ) -> $crate::Injection {
            let inside = self.$field.clone();
            self.server.traffic.rules.before_request(when, move || hook(&inside))
        }

        /// Runs `hook` after a selected request has passed its checks, before its task begins.
        pub fn before_task(
            &self,
            when: $crate::When,
            mut hook: impl FnMut(&$inside) + Send + 'static,
        ) -> $crate::Injection {
            let inside = self.$field.clone();
            self.server.traffic.rules.before_task(when, move || hook(&inside))
        }
    };
}

pub(crate) use {settings_methods, traffic_methods};
