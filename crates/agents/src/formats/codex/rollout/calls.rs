//! The counting rules.

use pawtrail_model::{Call, Key, Moment, Name, Origin};

use super::{Record, State};
use crate::Fields;
use crate::formats::codex::line::{Payload, Usage};
use crate::formats::codex::totals::Step;
use crate::formats::codex::{EVENT_FIELDS, FAMILY, RECORD_FIELDS};
use crate::read::json::{self, filled};
use crate::read::watched::Watched;
use crate::read::{Flaw, Sink};

impl State {
    pub(super) fn usage_record(&mut self, record: &Payload, at: Moment, sink: &mut Sink) -> Result<(), Flaw> {
        self.note_fields(&RECORD_FIELDS, at, record.model.is_some(), record.usage.as_ref(), sink);
        let usage = record.usage.as_ref().filter(|usage| usage.has_counts()).ok_or(Flaw::Missing("usage"))?;
        let response = filled(&record.response_id).ok_or(Flaw::Missing("response_id"))?;
        let call = Call::new(Key::of(FAMILY, response), at, usage.tokens());
        let origin = self.origin();
        sink.call(&Origin { model: filled(&record.model).or(origin.model), ..origin }, call.clone());
        self.last_record = Some(Record { call, turn: filled(&record.turn_id).map(Name::new) });
        self.awaits_output = false;
        Ok(())
    }

    pub(super) fn token_count(&mut self, event: &Payload, at: Moment, sink: &mut Sink) -> Result<(), Flaw> {
        let Some(info) = &event.info else { return Ok(()) };
        let last = info.last_token_usage.as_ref();
        let total = info.total_token_usage.as_ref().filter(|total| total.has_counts()).map(Usage::tokens);
        let step = total.map(|total| self.totals.step_to(total));
        let tokens = match (last.filter(|last| last.has_counts()), step) {
            (_, Some(Step::Repeat)) | (None, Some(Step::Baseline)) => return Ok(()),
            (Some(last), _) => Some(last.tokens()),
            (None, Some(Step::Growth(growth))) => Some(growth),
            (None, None) => None,
        };
        if self.awaits_output || tokens.is_some_and(|tokens| tokens.is_zero()) {
            return Ok(());
        }
        let named = info.latest_response_model.as_deref().or(info.requested_model.as_deref());
        self.note_fields(&EVENT_FIELDS, at, named.is_some() || self.model.is_some(), last, sink);
        let tokens = tokens.ok_or(Flaw::Missing("info.last_token_usage"))?;
        if self.is_every_code {
            // It has no turn ids, and each compaction starts its total again.
            let call = Call::new(Key::of(FAMILY, (&self.thread, at, total.unwrap_or(tokens))), at, tokens);
            sink.call(&Origin { model: named.or(self.model.as_deref()), ..self.origin() }, call);
            return Ok(());
        }
        // A fork's copies are restamped, but keep their turn and their total.
        let key = Key::of(FAMILY, (self.turn.as_ref().unwrap_or(&self.fork_root), total.unwrap_or(tokens)));
        let call = Call::new(key, at, tokens);
        if self.model.is_none() {
            self.modelless.push(call.clone());
        }
        sink.call(&self.origin(), call);
        Ok(())
    }

    /// A model switch can start its turn with a compaction. That call goes to the old model, but its record names
    /// the new one.
    pub(super) fn compacted(&self, compacted: &Payload, sink: &mut Sink) -> Option<()> {
        let (record, resume) = (self.last_record.as_ref()?, compacted.resume_metadata.as_ref()?);
        let is_its_call = Key::of(FAMILY, filled(&compacted.compaction_response_id)?) == record.call.key;
        if is_its_call && filled(&resume.turn_attribution.as_ref()?.turn_id)? == record.turn.as_ref()? {
            let model = Some(filled(&resume.previous_turn_settings.as_ref()?.model)?);
            sink.call(&Origin { model, precedence: -1, ..self.origin() }, record.call.clone());
        }
        Some(())
    }

    fn note_fields(
        &self,
        fields: &Fields,
        at: Moment,
        has_model: bool,
        usage: Option<&Watched<Usage>>,
        sink: &mut Sink,
    ) {
        let has = |count: fn(&Usage) -> Option<json::Count>| usage.is_some_and(|usage| count(usage).is_some());
        let present = [
            has_model,
            has(|usage| usage.input_tokens),
            has(|usage| usage.cached_input_tokens),
            has(|usage| usage.cache_write_input_tokens),
            has(|usage| usage.output_tokens),
            has(|usage| usage.reasoning_output_tokens),
        ];
        let sighting = sink.saw(fields, at, self.version.as_deref(), &present);
        if let Some(usage) = usage {
            usage.report_to(sighting);
            sighting.disagreeing +=
                u32::from(usage.total_tokens.is_some_and(|total| total.0 != usage.tokens().total()));
        }
    }
}
