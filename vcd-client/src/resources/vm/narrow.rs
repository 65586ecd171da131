//! Finding the VM at fault in a batch that failed.

use crate::api::Error;

/// What became of one request for a group of VMs.
pub(super) struct Attempt {
    /// Those for which it is not done, going by what the server has now.
    pub left: Vec<usize>,
    pub error: Option<Error>,
}

impl Attempt {
    /// An attempt of which nothing more is known than that it failed.
    pub(super) fn failed(group: &[usize], error: Error) -> Self {
        Self { left: group.to_vec(), error: Some(error) }
    }
}

/// Whether a request for fewer VMs may fare better.
fn blames_a_member(error: &Error) -> bool {
    !error.is_busy()
        && !error.is_uncertain()
        && (error.is_task_failure() || matches!(error.status(), Some(400 | 403 | 409 | 500)))
}

/// Attempts `all` together, and then halves of what is left, until each failure has one owner.
///
/// One VM at fault among `n` costs about `2 log n` attempts.
pub(super) async fn narrow<F: Future<Output = Attempt>>(
    all: Vec<usize>,
    attempt: impl Fn(Vec<usize>) -> F,
) -> Vec<(usize, Error)> {
    let (mut groups, mut failures) = (vec![all], Vec::new());
    while let Some(group) = groups.pop() {
        let size = group.len();
        if size == 0 {
            continue;
        }
        let Attempt { mut left, error } = attempt(group).await;
        if size > 1 && error.as_ref().is_none_or(blames_a_member) {
            groups.push(left.split_off(left.len() / 2));
            groups.push(left);
        } else {
            let silent =
                || Error::invalid("the server reported success, but did not make the change");
            let error = error.unwrap_or_else(silent);
            failures.extend(left.into_iter().map(|member| (member, error.clone())));
        }
    }
    failures
}
