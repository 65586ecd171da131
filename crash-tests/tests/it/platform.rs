//! What the sweep needs of a simulator.

use std::collections::BTreeSet;

use crash_tests::Stage;
use iac_core::Scope;
use iac_sim::{Fault, Injection, When};

pub trait Platform: Send + Sync + 'static {
    /// Its name in the variables of `crash-stack`.
    const NAME: &'static str;

    /// A platform that already holds someone else's objects, like those of the stack.
    fn start() -> Self;

    fn declare(&self, s: &Scope, stage: Stage);

    /// Everything on the platform, sorted, without what differs from one run to the next.
    fn objects(&self) -> Vec<String>;

    /// An id for each machine, which a rebuilt one would not have.
    fn machines(&self) -> BTreeSet<String>;

    /// Ends every login just before this request.
    fn expire_logins(&self, when: When) -> Injection;

    fn env(&self) -> Vec<(String, String)>;
    fn requests(&self) -> u64;
    fn answers(&self) -> usize;
    fn inject(&self, when: When, fault: Fault) -> Injection;
    fn before(&self, when: When, hook: impl FnMut() + Send + 'static) -> Injection;

    /// A new process would not be quicker than the requests that the dead one had sent.
    fn wait_until_idle(&self) {
        for _ in 0..60_000 {
            std::thread::sleep(std::time::Duration::from_millis(1));
            if self.answers() as u64 == self.requests() {
                return;
            }
        }
        panic!("a request has not been answered");
    }
}

/// The methods that are the same for every simulator.
macro_rules! traffic {
    () => {
        fn env(&self) -> Vec<(String, String)> {
            self.0.env()
        }

        fn requests(&self) -> u64 {
            self.0.request_count()
        }

        fn answers(&self) -> usize {
            self.0.exchanges().len()
        }

        fn inject(&self, when: When, fault: iac_sim::Fault) -> Injection {
            self.0.inject(when, fault)
        }

        fn before(&self, when: When, mut hook: impl FnMut() + Send + 'static) -> Injection {
            self.0.before_request(when, move |_| hook())
        }
    };
}

pub(super) use traffic;

pub fn quick_retry() -> iac_core::http::Retry {
    let pause = std::time::Duration::from_millis(1);
    iac_core::http::Retry::new().delays(pause, pause * 20)
}
