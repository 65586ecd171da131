//! Drawing text from classes of characters.

use super::{one_of, up_to};
use crate::Result;

const MOST_CHARACTERS: usize = 4096;
const SPECIAL: &str = "!@#$%&*()-_=+[]{}<>:?";

pub(super) struct Recipe<'a> {
    pub length: usize,
    /// For upper case, lower case, digits and special characters: whether they fill the text, and
    /// how many it has at least. As in Terraform, the second holds without the first.
    pub classes: [(bool, usize); 4],
    pub special: Option<&'a str>,
}

impl Recipe<'_> {
    pub(super) fn check(&self) -> Result<()> {
        let length = self.length;
        let least =
            self.classes.iter().fold(0, |sum: usize, (_, least)| sum.saturating_add(*least));
        if !(1..=MOST_CHARACTERS).contains(&length) {
            Err(format!("{length} is not between 1 and {MOST_CHARACTERS}").into())
        } else if least > length {
            Err(format!("{length} is less than the `min_` fields add up to, which is {least}")
                .into())
        } else if self.classes.iter().all(|(fills, _)| !fills) {
            Err("one of `upper`, `lower`, `numeric` and `special` has to be true".into())
        } else {
            Ok(())
        }
    }

    pub(super) fn draw(&self) -> Result<String> {
        let special = self.special.filter(|own| !own.is_empty()).unwrap_or(SPECIAL);
        let alphabets: [Vec<char>; 4] = [
            ('A'..='Z').collect(),
            ('a'..='z').collect(),
            ('0'..='9').collect(),
            special.chars().collect(),
        ];
        let (mut drawn, mut filling) = (Vec::new(), Vec::new());
        for (alphabet, (fills, least)) in alphabets.iter().zip(self.classes) {
            filling.extend(alphabet.iter().filter(|_| fills).copied());
            for _ in 0..least {
                drawn.push(one_of(alphabet)?);
            }
        }
        while drawn.len() < self.length {
            drawn.push(one_of(&filling)?);
        }
        for last in (1..drawn.len()).rev() {
            drawn.swap(last, up_to(last.try_into()?)?.try_into()?);
        }
        Ok(drawn.into_iter().collect())
    }
}
