mod generated;

use generated::{Capabilities, SearchInput, SearchOutput, SearchOutputMatchesItem as Match};
use mortise::{Fault, Result};
use regex::RegexBuilder;

/// More than a person or a model reads, and far below what one value may hold.
const DEFAULT_LIMIT: usize = 1000;

fn search(input: SearchInput) -> Result<SearchOutput> {
    let pattern = if input.literal == Some(true) { regex::escape(&input.pattern) } else { input.pattern };
    let regex = RegexBuilder::new(&pattern)
        .case_insensitive(input.ignore_case == Some(true))
        .build()
        .map_err(|error| Fault::new("bad-pattern", format!("{error}\nFix the pattern, or set literal to true.")))?;

    let invert = input.invert == Some(true);
    let mut found = (1..)
        .zip(input.text.trim_start_matches('\u{feff}').lines())
        .filter(|(_, text)| regex.is_match(text) != invert)
        .map(|(line, text)| Match { line, text: text.to_owned() });

    let limit = input.limit.map_or(DEFAULT_LIMIT, |limit| limit.try_into().unwrap_or(usize::MAX));
    let matches = found.by_ref().take(limit).collect();
    Ok(SearchOutput { matches, truncated: found.next().is_some() })
}

mortise::plugin! {
    capabilities: Capabilities { search },
}
