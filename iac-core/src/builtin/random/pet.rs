//! `random_pet`.

use serde_json::Value as Json;

use super::{SOURCE, adopted, one_of};
use crate::Result;
use crate::backend::{Operation, Reading, Resource, Review, Schema, TerraformEntry, async_trait};
use crate::builtin::Builtin;

const MOST_WORDS: usize = 16;

const ADJECTIVES: &str = "able agile amber ample bold brave brief bright brisk calm candid civil \
    clear clever cosy crisp daring deft eager early easy fair fancy fast fine firm fleet fond \
    frank fresh gentle glad golden grand green handy happy hardy hearty honest humble jolly keen \
    kind lively loyal lucky mellow merry mild modest neat nimble noble patient plucky polite \
    prompt proud quick quiet rapid ready robust rosy sharp shiny silver sleek smart smooth snug \
    sober solid sound spry steady still stout sunny sure swift tidy tough true vivid warm wise \
    witty young";

const ANIMALS: &str = "adder alpaca badger bat bear beaver bee bison boar camel carp cat cobra \
    cod colt condor crab crane crow deer dingo dodo dove duck eagle eel egret elk emu falcon \
    ferret finch fox frog gecko goat goose gull hare hawk heron horse ibex ibis jackal jay kite \
    kiwi koala lamb lark lemur lion llama lynx magpie marten mink mole moose moth mouse newt \
    orca osprey otter owl panda perch pike pony puffin puma quail raven robin seal shrew sloth \
    stoat stork swan tapir tiger toad trout vole walrus wolf wren";

/// `random_pet`: a name such as `brave-otter` that stays the same until an argument changes.
///
/// Each word is one of 90, so use [`RandomId`](super::RandomId) where names must not collide.
#[derive(Clone, Debug, Schema)]
#[non_exhaustive]
pub struct RandomPet {
    /// How many words, from 1 to 16.
    #[iac(replace, default = 2)]
    pub length: usize,
    /// A word to put first.
    #[iac(replace)]
    pub prefix: Option<String>,
    /// What stands between the words.
    #[iac(replace, default = "-".to_owned())]
    pub separator: String,
    /// Any value. A change draws a new name.
    #[iac(json, sensitive, replace)]
    pub keepers: Option<Json>,
    /// The name.
    #[iac(output)]
    pub id: String,
}

#[async_trait]
impl Resource for RandomPet {
    const TYPE_NAME: &'static str = "random_pet";
    const TERRAFORM_SOURCE: Option<&'static str> = SOURCE;
    const TERRAFORM_IMPORTS: bool = false;
    type Provider = Builtin;

    fn review(planned: &RandomPetPlan, review: &mut Review<'_, Self>) {
        if let Some(length) = planned.length.known().filter(|n| !(1..=MOST_WORDS).contains(n)) {
            review.error(Self::LENGTH, format!("{length} is not between 1 and {MOST_WORDS}"));
        }
    }

    async fn create(&self, _: &(), _: &Operation) -> Result<Self> {
        let mut words: Vec<&str> =
            self.prefix.iter().map(String::as_str).filter(|it| !it.is_empty()).collect();
        for list in (1..self.length).map(|_| ADJECTIVES).chain([ANIMALS]) {
            words.push(one_of(&list.split(' ').collect::<Vec<_>>())?);
        }
        Ok(Self { id: words.join(&self.separator), ..self.clone() })
    }

    async fn read(&self, _: &(), _: &Reading) -> Result<Option<Self>> {
        Ok(Some(self.clone()))
    }

    async fn delete(&self, _: &(), _: &Operation) -> Result<()> {
        Ok(())
    }

    async fn adopt(entry: TerraformEntry<'_>, _: &(), _: &Reading) -> Result<Option<Self>> {
        adopted(entry, "id")
    }
}

#[cfg(test)]
mod tests {
    #[test]
    fn each_list_has_the_documented_number_of_words() {
        for list in [super::ADJECTIVES, super::ANIMALS] {
            assert_eq!(list.split(' ').collect::<std::collections::HashSet<_>>().len(), 90);
        }
    }
}
