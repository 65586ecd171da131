//! Turning one list of rules into another, a step at a time.
//!
//! The first rule that matches a packet decides. So the new list is built from the top, above what
//! remains of the old one, and obsolete rules go last, from the bottom. At every moment each packet
//! then meets either the old list's verdict or the new one's. A kept rule is only ever moved, and a
//! new one is disabled until it is in its place.

use iac_core::{Error, Result};

use super::FirewallRule;
use crate::api::firewall::RuleListHandle;

/// No rule needs more than to be added, moved and enabled. The rest allows for stale digests.
const MOST_STEPS_A_RULE: usize = 6;

#[derive(Debug, PartialEq)]
enum Step {
    /// Adds these, disabled, at the top.
    Add(Vec<FirewallRule>),
    Move {
        from: usize,
        before: usize,
    },
    Enable(usize),
    Delete(usize),
}

/// Whether `rule` is one of `wanted`, or one on its way in.
pub(super) fn is_among(rule: &FirewallRule, wanted: &[FirewallRule]) -> bool {
    wanted.iter().any(|it| it == rule || disabled(it) == *rule)
}

fn disabled(rule: &FirewallRule) -> FirewallRule {
    FirewallRule { enabled: false, ..rule.clone() }
}

/// For each wanted rule, the position of the present one that stands for it.
fn matches(present: &[FirewallRule], wanted: &[FirewallRule]) -> Vec<Option<usize>> {
    let mut places = vec![None; wanted.len()];
    let mut taken = vec![false; present.len()];
    for form in [FirewallRule::clone, disabled] {
        for (place, rule) in places.iter_mut().zip(wanted).filter(|(place, _)| place.is_none()) {
            let rule = form(rule);
            *place = (0..present.len()).find(|at| !taken[*at] && present[*at] == rule);
            place.iter().for_each(|at| taken[*at] = true);
        }
    }
    places
}

fn next_step(present: &[FirewallRule], wanted: &[FirewallRule]) -> Option<Step> {
    let places = matches(present, wanted);
    let missing = places.iter().zip(wanted).filter(|(place, _)| place.is_none());
    let missing: Vec<_> = missing.map(|(_, rule)| disabled(rule)).collect();
    if !missing.is_empty() {
        return Some(Step::Add(missing));
    }
    let places: Vec<usize> = places.into_iter().flatten().collect();
    let is_in_the_way = |at: usize| present[at].enabled && places.contains(&at);
    let mut end_of_settled = 0;
    for (&at, rule) in places.iter().zip(wanted) {
        if at < end_of_settled || (end_of_settled..at).any(is_in_the_way) {
            return Some(Step::Move { from: at, before: end_of_settled });
        }
        if present[at] != *rule {
            return Some(Step::Enable(at));
        }
        end_of_settled = at + 1;
    }
    (0..present.len()).rfind(|at| !places.contains(at)).map(Step::Delete)
}

/// Makes `list` hold `wanted`. It removes no rule but those in `reviewed`, which the plan showed.
pub(super) async fn reconcile(
    list: &RuleListHandle,
    reviewed: &[FirewallRule],
    wanted: &[FirewallRule],
) -> Result<()> {
    for _ in 0..=MOST_STEPS_A_RULE * (reviewed.len() + wanted.len()) {
        let now = list.read().await?;
        let is_stranger =
            |rule: &&FirewallRule| !reviewed.contains(rule) && !is_among(rule, wanted);
        if let Some(stranger) = now.rules.iter().find(is_stranger) {
            let line = stranger.to_string();
            return Err(Error::new(format!("someone has added the rule {line:?} since the plan"))
                .with_detail("It is left where it is. Plan again."));
        }
        let outcome = match next_step(&now.rules, wanted) {
            None => return Ok(()),
            Some(Step::Add(rules)) => {
                for rule in rules.iter().rev() {
                    let refused = |error| {
                        Error::from(error)
                            .with_detail(format!("The rule is {:?}.", rule.to_string()))
                    };
                    list.prepend(rule).await.map_err(refused)?;
                }
                Ok(())
            }
            Some(Step::Move { from, before }) => list.move_rule(from, before, &now.digest).await,
            Some(Step::Enable(at)) => list.enable(at, true, &now.digest).await,
            Some(Step::Delete(at)) => list.delete(at, &now.digest).await,
        };
        // The next reading shows what became of the step, and the digest keeps it from landing twice.
        outcome.or_else(|error| match error.is_stale_digest() || error.is_uncertain() {
            true => Ok(()),
            false => Err(error),
        })?;
    }
    Err(Error::new("the rules do not read back as they were written")
        .with_detail("Someone else may be editing them. Plan again to see how they stand."))
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    /// A rule matches the packets whose bits are in its port.
    fn rules() -> impl Strategy<Value = Vec<FirewallRule>> {
        let rule =
            (1..8u8, any::<bool>(), prop::bool::weighted(0.8)).prop_map(|(bits, pass, on)| {
                let (off, action) =
                    (if on { "" } else { "|" }, if pass { "ACCEPT" } else { "DROP" });
                format!("{off}IN {action} -dport {bits}").parse().unwrap()
            });
        prop::collection::vec(rule, 0..9)
    }

    fn verdict(rules: &[FirewallRule], packet: u8) -> Option<String> {
        let bits = |rule: &FirewallRule| rule.destination_port.clone().unwrap().parse::<u8>();
        let first = rules.iter().find(|rule| rule.enabled && bits(rule).unwrap() & packet != 0);
        first.map(|rule| rule.action.clone())
    }

    fn take(step: Step, rules: &mut Vec<FirewallRule>) {
        match step {
            Step::Add(new) => drop(rules.splice(..0, new)),
            Step::Move { from, before } => {
                let rule = rules.remove(from);
                rules.insert(before - usize::from(from < before), rule);
            }
            Step::Enable(at) => rules[at].enabled = true,
            Step::Delete(at) => drop(rules.remove(at)),
        }
    }

    proptest! {
        #![proptest_config(ProptestConfig::with_cases(3000))]

        #[test]
        fn every_packet_meets_the_old_verdict_or_the_new(old in rules(), new in rules()) {
            let (mut now, mut steps) = (old.clone(), 0);
            while let Some(step) = next_step(&now, &new) {
                take(step, &mut now);
                steps += 1;
                prop_assert!(steps <= 3 * (old.len() + new.len()));
                for kept in old.iter().filter(|rule| rule.enabled && new.contains(rule)) {
                    prop_assert!(now.contains(kept));
                }
                for packet in [1, 2, 4] {
                    let allowed = [verdict(&old, packet), verdict(&new, packet)];
                    prop_assert!(allowed.contains(&verdict(&now, packet)), "{now:?}");
                }
            }
            prop_assert_eq!(now, new);
        }
    }
}
