//! Prints the catalogue to embed. `scripts/embed_prices.py` runs it.

use std::error::Error;
use std::fs::read_to_string;

use pawtrail_prices::{PriceList, Provenance, Unpriced, genai, litellm};

fn main() -> Result<(), Box<dyn Error>> {
    let [name, genai_file, litellm_file]: [String; 3] = std::env::args()
        .skip(1)
        .collect::<Vec<_>>()
        .try_into()
        .map_err(|_| "usage: embed NAME GENAI.json LITELLM.json")?;
    let provenance = Provenance { name, fetched: jiff::Timestamp::now().round(jiff::Unit::Second)? };
    let mut draft = genai::read(&read_to_string(genai_file)?)?;
    draft.add_provider("dashscope", Vec::new());

    // LiteLLM has no past prices, so it only fills in ids that would otherwise have none.
    let first_choice = PriceList::of(draft.finish(&provenance));
    for (provider, entry) in litellm::read(&read_to_string(litellm_file)?)? {
        let is_unknown = matches!(first_choice.resolve(Some(provider), &entry.id), Err(Unpriced::UnknownModel));
        if is_unknown && !entry.unsupported {
            draft.add(provider, entry, &[]);
        }
    }
    print!("{}", draft.finish(&provenance).text());
    Ok(())
}
