//! Computes the value of an expression.

mod text;

use std::sync::Arc;

use indexmap::IndexMap;

use super::ast::{Call, Comprehension, Expr, Form, Loop, Operator, Step};
use super::operators::{self, boolean, expected, number, sorted, text, unify};
use crate::Diagnostic;
use crate::inputs::limits::{self, MOST_DEPTH, MOST_VALUES};
use crate::inputs::node::{Entries, Flaw, Kind, Node, Place, Role};
use crate::inputs::number::Number;
use crate::inputs::report::{Report, quoted, quoted_key};
use crate::text::nearest;

/// Calls a function by its name, and tells how many steps that took.
pub(crate) type Functions = fn(&str, &[Node]) -> Result<(Node, usize), String>;

/// The flaw of a variable whose value comes later. It passes up unchanged, even through `try`.
const PENDING: &str = "this value is not known yet";

type Outcome<T = Node> = Result<T, Flaw>;

pub(crate) struct Evaluator<'a> {
    /// A template's variables and functions. A tfvars file has neither.
    library: Option<(&'a Entries, Functions)>,
    locals: Vec<(Arc<str>, Node)>,
    steps: usize,
    depth: usize,
    repeated_keys: IndexMap<(Place, Place), Arc<str>>,
}

impl<'a> Evaluator<'a> {
    pub(super) fn constant() -> Self {
        Self {
            library: None,
            locals: Vec::new(),
            steps: 0,
            depth: 0,
            repeated_keys: IndexMap::new(),
        }
    }

    #[cfg(feature = "templates")]
    pub(crate) fn new(variables: &'a Entries, functions: Functions) -> Self {
        Self { library: Some((variables, functions)), ..Self::constant() }
    }

    pub(super) fn warn_of_repeated_keys(self, report: &mut Report) {
        for ((first, second), key) in self.repeated_keys {
            let summary = format!("the key {} is set twice, and the last wins", quoted_key(&key));
            report.add_repeat(Diagnostic::warning(summary), first, second);
        }
    }

    fn spend(&mut self, steps: usize, at: Place) -> Outcome<()> {
        self.steps += steps;
        if self.steps > MOST_VALUES { Err(at.flaw(limits::too_many_values())) } else { Ok(()) }
    }

    /// The parser bounds brackets and directives each; this bounds the two together.
    fn deeper<T>(&mut self, at: Place, run: impl FnOnce(&mut Self) -> Outcome<T>) -> Outcome<T> {
        self.spend(1, at)?;
        if self.depth > 2 * MOST_DEPTH {
            return Err(at.flaw(limits::too_deep()));
        }
        self.depth += 1;
        let outcome = run(self);
        self.depth -= 1;
        outcome
    }

    pub(crate) fn evaluate(&mut self, expr: &Expr) -> Outcome {
        let at = expr.at;
        self.deeper(at, |this| match &expr.form {
            Form::Literal(value) => Ok(value.clone()),
            Form::Name(name) => this.look_up(name, at),
            Form::List(items) => Node::list(this.each(items)?, Role::Plain, at),
            Form::Object(members) => this.object(members, at),
            Form::Template(parts) => this.template(parts, at),
            Form::Call(call) => this.call(call, at),
            Form::Steps(base, steps) => {
                this.evaluate(base).and_then(|base| this.walk(base, steps, at))
            }
            Form::Not(operand) => this.test(operand).map(|flag| Node::new(Kind::Bool(!flag), at)),
            Form::Negate(operand) => this.negate(operand),
            Form::Chain(first, rest) => this.chain(first, rest),
            Form::Conditional(parts) => this.conditional(parts),
            Form::For(comprehension) => this.comprehend(comprehension, at),
        })
    }

    /// Evaluates `expr` where its failure is not an error, unless it is the limit's or pending.
    fn attempt(&mut self, expr: &Expr) -> Outcome<Outcome> {
        let outcome = self.evaluate(expr);
        self.spend(0, expr.at)?;
        match outcome {
            Err(flaw) if flaw.message == PENDING => Err(flaw),
            outcome => Ok(outcome),
        }
    }

    fn each(&mut self, items: &[Expr]) -> Outcome<Vec<Node>> {
        items.iter().map(|item| self.evaluate(item)).collect()
    }

    fn test(&mut self, condition: &Expr) -> Outcome<bool> {
        boolean(&self.evaluate(condition)?).map_err(|message| condition.at.flaw(message))
    }

    fn key(&mut self, expr: &Expr) -> Outcome<Arc<str>> {
        let key = self.evaluate(expr)?;
        self.spend(key.weight() - 1, expr.at)?;
        match &key.kind {
            Kind::Text(text) => Ok(text.clone()),
            _ => text(&key).map(Arc::from).map_err(|_| expr.at.flaw(expected("a key", &key))),
        }
    }

    fn look_up(&self, name: &str, at: Place) -> Outcome {
        let local = self.locals.iter().rev().find(|(local, _)| &**local == name);
        let value = local.map(|(_, value)| value).or_else(|| self.library?.0.get(name));
        value.cloned().ok_or_else(|| match self.library {
            // A template's names are checked beforehand.
            Some(_) => at.flaw(PENDING),
            None => {
                at.flaw("references are not allowed here; text needs double quotes, and $${ for ${")
            }
        })
    }

    fn negate(&mut self, operand: &Expr) -> Outcome {
        let value = number(&self.evaluate(operand)?).map_err(|message| operand.at.flaw(message))?;
        Ok(Node::new(Kind::Number(value.negated().into()), operand.at))
    }

    fn object(&mut self, members: &[(Expr, Expr)], at: Place) -> Outcome {
        let mut entries = Entries::with_capacity(members.len());
        for (key, value) in members {
            let (name, value) = (self.key(key)?, self.evaluate(value)?.placed(key.at));
            if let Some(first) = entries.insert(name.clone(), value) {
                self.repeated_keys.insert((first.at, key.at), name);
            }
        }
        Node::map(entries, Role::Plain, at)
    }

    fn chain(&mut self, first: &Expr, rest: &[(Operator, Expr)]) -> Outcome {
        let mut left = self.attempt(first)?;
        for (operator, operand) in rest {
            let right = self.attempt(operand)?;
            // One side that decides `&&` or `||` excuses an error or a null on the other.
            let is_void = |side: &Outcome| side.as_ref().map_or(true, Node::is_null);
            let decisive = *operator == Operator::Or;
            let decides = |side: &Outcome| side.as_ref().is_ok_and(|v| boolean(v) == Ok(decisive));
            if matches!(operator, Operator::And | Operator::Or)
                && (decides(&left) || decides(&right))
                && (is_void(&left) || is_void(&right))
            {
                left = Ok(Node::new(Kind::Bool(decisive), first.at));
                continue;
            }
            let (before, right) = (left?, right?);
            self.spend(before.weight().min(right.weight()), operand.at)?;
            let result = operators::apply(*operator, &before, &right);
            left = Ok(Node::new(result.map_err(|message| operand.at.flaw(message))?, first.at));
        }
        left
    }

    fn conditional(&mut self, [condition, then, otherwise]: &[Expr; 3]) -> Outcome {
        let (chosen, other) =
            if self.test(condition)? { (then, otherwise) } else { (otherwise, then) };
        let chosen = self.evaluate(chosen)?;
        // The other result still decides the type: `true ? 1 : "a"` is a string.
        let Ok(other) = self.attempt(other)? else { return Ok(chosen) };
        let mut results = [chosen, other];
        self.spend((results[0].weight() + results[1].weight()) / 4, condition.at)?;
        unify(&mut results)
            .map_err(|cause| condition.at.flaw(format!("the two results differ: {cause}")))?;
        let [chosen, _] = results;
        Ok(chosen)
    }

    fn walk(&mut self, mut value: Node, steps: &[Step], at: Place) -> Outcome {
        for step in steps {
            self.spend(1, at)?;
            value = match step {
                Step::Attribute(name) => self.attribute(&value, name).map_err(|m| at.flaw(m))?,
                Step::Index(index) => {
                    member(&value, &self.evaluate(index)?).map_err(|m| index.at.flaw(m))?
                }
                Step::Splat(steps) => {
                    let alone = if value.is_null() { &[] } else { std::slice::from_ref(&value) };
                    let items = value.items().unwrap_or(alone);
                    self.spend(items.len(), at)?;
                    let walked = items.iter().map(|item| self.walk(item.clone(), steps, at));
                    Node::list(walked.collect::<Outcome<_>>()?, Role::Plain, at)?
                }
            };
        }
        Ok(value)
    }

    fn attribute(&self, value: &Node, name: &str) -> Result<Node, String> {
        // In a tfvars file, the name may be the tail of a secret that lacks its quotes.
        let shown =
            || if self.library.is_some() { quoted(name) } else { "of that name".to_owned() };
        let entries = value
            .entries()
            .ok_or_else(|| format!("{} has no attribute {}", value.sort(), shown()))?;
        entries.get(name).cloned().ok_or_else(|| {
            let near = nearest(name, entries.keys().take(100).map(|key| &**key));
            let hint = near.map(|near| format!("; did you mean {near:?}?")).unwrap_or_default();
            format!("the map has no attribute {}{hint}", shown())
        })
    }

    fn call(&mut self, call: &Call, at: Place) -> Outcome {
        let Some((_, functions)) = self.library else {
            return Err(at.flaw("functions cannot be called here"));
        };
        match (&*call.name, &call.arguments[..]) {
            ("can", [only]) => return Ok(Node::new(Kind::Bool(self.attempt(only)?.is_ok()), at)),
            ("try", [earlier @ .., last]) => {
                for argument in earlier {
                    if let Ok(value) = self.attempt(argument)? {
                        return Ok(value);
                    }
                }
                return self.evaluate(last);
            }
            ("can" | "try", _) => return Err(at.flaw(format!("{} takes an argument", call.name))),
            _ => {}
        }
        let mut arguments = self.each(&call.arguments)?;
        if let Some(last) = arguments.pop_if(|_| call.spread) {
            let items =
                last.items().ok_or_else(|| at.flaw(expected("a list before `...`", &last)))?;
            arguments.extend_from_slice(items);
        }
        let (result, steps) = functions(&call.name, &arguments).map_err(|m| at.flaw(m))?;
        self.spend(steps, at).map(|()| result)
    }

    fn repeat(
        &mut self,
        head: &Loop,
        body: &mut dyn FnMut(&mut Self) -> Outcome<()>,
    ) -> Outcome<()> {
        let (collection, at) = (self.evaluate(&head.collection)?, head.collection.at);
        let mut visit = |key: &dyn Fn() -> Kind, value: &Node| {
            let outer = self.locals.len();
            self.locals.extend(head.key.clone().map(|name| (name, Node::new(key(), at))));
            self.locals.push((head.value.clone(), value.clone()));
            let outcome = self.deeper(at, &mut *body);
            self.locals.truncate(outer);
            outcome
        };
        match &collection.kind {
            Kind::List(set) if set.role == Role::Set => {
                set.items.iter().try_for_each(|item| visit(&|| item.kind.clone(), item))
            }
            Kind::List(list) => list.items.iter().zip(0..).try_for_each(|(item, index)| {
                visit(&|| Kind::Number(Number::from(index).into()), item)
            }),
            Kind::Map(map) => sorted(&map.items)
                .into_iter()
                .try_for_each(|(key, value)| visit(&|| Kind::Text(key.clone()), value)),
            _ => Err(at.flaw(expected("a list or a map after `in`", &collection))),
        }
    }

    fn comprehend(&mut self, each: &Comprehension, at: Place) -> Outcome {
        let mut items = Vec::new();
        let mut groups = IndexMap::<Arc<str>, Vec<Node>>::new();
        self.repeat(&each.head, &mut |this| {
            if !each.condition.as_ref().map_or(Ok(true), |condition| this.test(condition))? {
                return Ok(());
            }
            let group = match &each.key {
                Some(key) => groups.entry(this.key(key)?).or_default(),
                None => &mut items,
            };
            if each.key.is_some() && !each.grouped && !group.is_empty() {
                return Err(
                    at.flaw("two items give the same key; `...` after the value groups them")
                );
            }
            group.push(this.evaluate(&each.value)?);
            Ok(())
        })?;
        if each.key.is_none() {
            return Node::list(items, Role::Plain, at);
        }
        let entries =
            groups.into_iter().map(|(key, mut group)| match group.pop_if(|_| !each.grouped) {
                Some(only) => Ok((key, only)),
                None => Ok((key, Node::list(group, Role::Plain, at)?)),
            });
        Node::map(entries.collect::<Outcome<_>>()?, Role::Plain, at)
    }
}

fn member(collection: &Node, index: &Node) -> Result<Node, String> {
    match &collection.kind {
        Kind::List(list) if list.role != Role::Set => {
            let item = number(index)?.whole::<usize>().and_then(|index| list.items.get(index));
            item.cloned().ok_or_else(|| {
                format!("the index is not in the list of {} items", list.items.len())
            })
        }
        Kind::List(_) => Err("a set has no index; use tolist first".to_owned()),
        Kind::Map(map) => {
            Ok(map.items.get(&*text(index)?).ok_or("the map has no such key")?.clone())
        }
        _ => Err(expected("a list or a map to index", collection)),
    }
}
