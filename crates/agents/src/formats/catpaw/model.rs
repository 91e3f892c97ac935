//! Names a session's model, which the store gives as a number that each edition reads its own way.

use std::borrow::Cow;
use std::collections::BTreeMap;

use serde::Deserialize;

use super::safe_integer;
use crate::read::json::{self, Raw};

const UNPRICED: &str = "unpriced:catpaw";
const AUTO: &str = "auto";

pub struct Edition {
    pub folder: &'static str,
    /// Each number's provider and model. A pair seen in one edition says nothing of the other.
    models: &'static [(i64, &'static str, &'static str)],
}

static EDITIONS: [Edition; 2] = [
    Edition {
        folder: "catpaw-moon",
        models: &[
            (0, UNPRICED, AUTO),
            (63, "deepseek", "deepseek-v4-flash"),
            (64, "deepseek", "deepseek-v4-pro"),
            (70, "minimax", "MiniMax-M3"),
            (77, "catpaw", "LongCat-2.0"),
            (83, "moonshotai", "kimi-k3"),
            (89, "zai", "glm-5.3"),
            (91, "zai", "glm-5.3-flash"),
            (98, "zai", "glm-5.3-flashx"),
        ],
    },
    Edition {
        folder: "catpaw-overseas",
        models: &[
            (0, UNPRICED, AUTO),
            (10_000_001, "openai", "gpt-5.6-terra"),
            (10_000_002, "catpaw", "LongCat-2.0"),
            (10_000_003, UNPRICED, AUTO),
            (10_000_005, "zai", "glm-5.3"),
            (10_000_006, "zai", "glm-5.3-flash"),
            (10_000_007, "moonshotai", "kimi-k3"),
        ],
    },
];

#[derive(Default, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct SessionExtra<'a> {
    #[serde(borrow)]
    persisted_model_id: Option<Raw<'a>>,
    persisted_model_mode: Option<Raw<'a>>,
    persisted_model_selection: Option<Raw<'a>>,
    initial_selected_model_id: Option<Raw<'a>>,
    initial_model_mode: Option<Raw<'a>>,
    initial_model_selection: Option<Raw<'a>>,
}

impl<'a> SessionExtra<'a> {
    /// The id, mode and selection: the current ones if any is set, and never a mix of the two sets.
    fn choice(&self) -> [Option<&Raw<'a>>; 3] {
        let current = [&self.persisted_model_id, &self.persisted_model_mode, &self.persisted_model_selection];
        let initial = [&self.initial_selected_model_id, &self.initial_model_mode, &self.initial_model_selection];
        if current.iter().any(|field| field.is_some()) { current } else { initial }.map(Option::as_ref)
    }
}

pub struct Model {
    pub provider: &'static str,
    pub label: Cow<'static, str>,
    /// How much text it was read from.
    pub bytes: usize,
}

impl Edition {
    pub fn in_folder(name: &str) -> Option<&'static Self> {
        EDITIONS.iter().find(|edition| edition.folder == name)
    }

    pub fn model_of(&self, extra: &SessionExtra) -> Model {
        let choice @ [id, mode, selection] = extra.choice();
        let (id, mode) = (id.and_then(safe_integer), json::string(mode));
        // A map, since a null field differs here from an absent one.
        let selection: BTreeMap<String, Raw> = json::loosely(selection).unwrap_or_default();
        let selected = selection.get("modelId").and_then(safe_integer);
        let is_auto = json::loosely::<bool>(selection.get("isAuto"));
        let is_valid = is_auto.is_some()
            && selected.is_some()
            && selection.get("lastSelectedModelId").is_none_or(|last| safe_integer(last).is_some());
        let tier = match mode.as_deref() {
            Some("lite") => Some(10_001),
            Some("pro") => Some(10_002),
            Some("max") => Some(10_003),
            _ => None,
        };

        let is_auto = if is_valid { is_auto == Some(true) } else { mode.as_deref() == Some(AUTO) };
        let unnamed = |what: &dyn std::fmt::Display| (UNPRICED, format!("{}-model-{what}", self.folder).into());
        let (provider, label) = match selected.filter(|_| is_valid).or(id).or(tier) {
            _ if is_auto => (UNPRICED, AUTO.into()),
            _ if id.zip(selected).is_some_and(|(id, selected)| id != selected) => unnamed(&"conflict"),
            None => unnamed(&"unknown"),
            Some(number) => match self.models.iter().find(|(known, ..)| *known == number) {
                Some(&(_, provider, name)) => (provider, name.into()),
                None => unnamed(&number),
            },
        };
        Model { provider, label, bytes: choice.iter().flatten().map(|raw| raw.get().len()).sum() }
    }
}
