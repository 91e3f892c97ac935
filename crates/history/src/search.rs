//! Finds messages that hold a query's text, as it was typed.

use std::collections::BinaryHeap;
use std::convert::identity;
use std::ops::Bound;

use foldhash::HashSet;
use itertools::Itertools;
use pawtrail_model::Role;
use pawtrail_scan::Meter;
use rusqlite::params;
use tantivy::query::{AllQuery, BooleanQuery, EnableScoring, Query, RangeQuery, TermQuery};
use tantivy::schema::IndexRecordOption;
use tantivy::{Index, ReloadPolicy, Term};

use crate::entries::IS_WITHIN;
use crate::index::{MESSAGE_COLUMN, ROLE_BITS, TEXT};
use crate::snippet::comparable;
use crate::words::{each_sign, each_word, term_into};
use crate::{Entry, History, Result, Snippet, Text, Within};

pub struct Search<'a> {
    /// Every word must be there. Quotes make a phrase, and nothing else is syntax.
    pub text: &'a str,
    pub roles: &'a [Role],
    pub tools: &'a [String],
    pub limit: usize,
}

pub struct Hit<'a> {
    pub entry: Entry<'a>,
    pub snippet: Snippet,
}

pub struct Hits<'a> {
    /// The best first.
    pub hits: Vec<Hit<'a>>,
    pub has_more: bool,
}

impl Search<'_> {
    pub fn is_empty(&self) -> bool {
        self.text.chars().all(|letter| letter == '"' || letter.is_whitespace())
    }

    /// The words and phrases. A quote that is never closed is a letter like any other.
    fn literals(&self) -> Vec<&str> {
        let (mut literals, mut rest) = (Vec::new(), self.text.trim_start());
        while !rest.is_empty() {
            let phrase = rest.strip_prefix('"').and_then(|inside| inside.split_once('"'));
            let (literal, after) = phrase.or_else(|| rest.split_once(char::is_whitespace)).unwrap_or((rest, ""));
            literals.extend(Some(literal.trim()).filter(|literal| !literal.is_empty()));
            rest = after.trim_start();
        }
        literals
    }

    /// A word may be in the text whole, or as parts of a longer name.
    fn query(&self, is_being_typed: bool) -> Box<dyn Query> {
        let term = |word: &str| -> Box<dyn Query> {
            let mut term = String::new();
            term_into(&mut term, word);
            Box::new(TermQuery::new(Term::from_field_text(TEXT, &term), IndexRecordOption::WithFreqs))
        };
        let term_or_longer = |word: &str| -> Box<dyn Query> {
            let mut start = String::new();
            term_into(&mut start, word);
            let bound = |text: &str| Bound::Excluded(Term::from_field_text(TEXT, text));
            let longer = RangeQuery::new(bound(&start), bound(&format!("{start}{}", char::MAX)));
            Box::new(BooleanQuery::union(vec![term(word), Box::new(longer)]))
        };
        let mut words: Vec<Box<dyn Query>> = Vec::new();
        each_word(self.text, |word| {
            let ends_the_text =
                |piece: &str| piece.as_bytes().as_ptr_range().end == self.text.as_bytes().as_ptr_range().end;
            let term =
                |piece: &str| if is_being_typed && ends_the_text(piece) { term_or_longer(piece) } else { term(piece) };
            let parts = word.parts().map(term).collect_vec();
            let in_parts = (!parts.is_empty()).then(|| Box::new(BooleanQuery::intersection(parts)) as _);
            words.push(Box::new(BooleanQuery::union([term(word.text)].into_iter().chain(in_parts).collect())));
        });
        if words.is_empty() {
            self.literals().into_iter().for_each(|literal| each_sign(literal, |sign| words.push(term(sign))));
        }
        if words.is_empty() { Box::new(AllQuery) } else { Box::new(BooleanQuery::intersection(words)) }
    }
}

/// What people said counts for more than what tools printed.
fn weight(role: Role) -> f32 {
    match role {
        Role::Prompt => 3.0,
        Role::Answer => 2.0,
        Role::Task | Role::ToolCall => 1.3,
        Role::Thinking | Role::ToolResult => 1.0,
    }
}

impl History {
    pub fn search<'a>(&self, search: &Search, within: &Within<'a>, meter: &dyn Meter) -> Result<Hits<'a>> {
        self.hits(search, &*search.query(false), identity, within, meter)
    }

    /// The last word may be unfinished, unless a space follows it.
    pub fn search_as_typed<'a>(&self, search: &Search, within: &Within<'a>) -> Result<Hits<'a>> {
        self.hits(search, &*search.query(true), identity, within, &())
    }

    /// Secrets are masked before the text is searched, so that no snippet holds a piece of one.
    pub fn search_masked<'a>(&self, search: &Search, within: &Within<'a>) -> Result<Hits<'a>> {
        self.hits(search, &*search.query(false), Text::masked, within, &())
    }

    fn hits<'a>(
        &self,
        search: &Search,
        query: &dyn Query,
        prepare: fn(Text) -> Text,
        within: &Within<'a>,
        meter: &dyn Meter,
    ) -> Result<Hits<'a>> {
        let needles = search.literals().into_iter().map(comparable).filter(|needle| !needle.is_empty()).collect_vec();
        let allowed = self.allowed(search, within)?;
        let mut candidates =
            self.with_index(false, meter, |index| candidates(index, search, query, allowed.as_ref()))?;
        let (mut texts, mut hits) = (self.texts(), Vec::new());
        let mut check = |id| -> Result<Option<Hit<'a>>> {
            let Some(entry) = self.entry(id, within.threads)? else { return Ok(None) };
            Ok(Snippet::of(&prepare(texts(&entry)?).pieces().join("\n"), &needles)
                .map(|snippet| Hit { entry, snippet }))
        };
        // A phrase of common words can have many false candidates. Ever larger lots of them are checked in the order
        // in which they are stored, so that no block is unpacked for one message alone.
        let mut lot = search.limit.saturating_add(1);
        while hits.len() <= search.limit && !candidates.is_empty() {
            let ranked = std::iter::from_fn(|| candidates.pop()).take(lot).map(|(_, id)| id).enumerate();
            let mut found = Vec::new();
            for (rank, id) in ranked.sorted_by_key(|(_, id)| *id) {
                found.extend(check(id)?.map(|hit| (rank, hit)));
            }
            hits.extend(found.into_iter().sorted_by_key(|(rank, _)| *rank).map(|(_, hit)| hit));
            lot = lot.saturating_mul(8);
        }
        let has_more = hits.len() > search.limit;
        hits.truncate(search.limit);
        Ok(Hits { hits, has_more })
    }

    /// `None` for all. A message's owner can change, so the archive is asked and not the index.
    fn allowed(&self, search: &Search, within: &Within) -> Result<Option<HashSet<i64>>> {
        if within.is_everything() && search.tools.is_empty() {
            return Ok(None);
        }
        let (threads, start, end) = within.parameters();
        let mut allowed = HashSet::default();
        let by_tool = if search.tools.is_empty() { "?4 IS NULL" } else { "tool = ?4 COLLATE NOCASE" };
        let mut statement =
            self.connection.prepare(&format!("SELECT id FROM message WHERE {IS_WITHIN} AND {by_tool}"))?;
        for tool in search.tools.iter().map(Some).pad_using(1, |_| None) {
            for id in statement.query_map(params![threads, start, end, tool], |row| row.get::<_, i64>(0))? {
                allowed.insert(id?);
            }
        }
        Ok(Some(allowed))
    }
}

/// Each with its score's bits, which order as the score does. Among equals, the latest to be archived comes first.
fn candidates(
    index: &Index,
    search: &Search,
    query: &dyn Query,
    allowed: Option<&HashSet<i64>>,
) -> Result<BinaryHeap<(u32, i64)>> {
    let searcher = index.reader_builder().reload_policy(ReloadPolicy::Manual).try_into()?.searcher();
    let scorer = query.weight(EnableScoring::enabled_from_searcher(&searcher))?;
    let mut candidates = Vec::new();
    for segment in searcher.segment_readers() {
        let messages = segment.fast_fields().u64(MESSAGE_COLUMN)?.first_or_default_col(0);
        scorer.for_each(segment, &mut |document, score| {
            let message = messages.get_val(document);
            let (id, role) = ((message >> ROLE_BITS) as i64, Role::from_repr(message as u8 & ((1 << ROLE_BITS) - 1)));
            let role = role.filter(|role| search.roles.is_empty() || search.roles.contains(role));
            if let Some(role) = role.filter(|_| allowed.is_none_or(|allowed| allowed.contains(&id))) {
                candidates.push(((score * weight(role)).to_bits(), id));
            }
        })?;
    }
    Ok(candidates.into())
}
