//! Blocks that an agent puts into a prompt.

/// The text without each block between these tags, and what the blocks held.
pub fn without_blocks<'a>(mut text: &'a str, opening: &str, closing: &str) -> (String, Vec<&'a str>) {
    let (mut kept, mut blocks) = (String::new(), Vec::new());
    while let Some((before, rest)) = text.split_once(opening)
        && let Some((block, after)) = rest.split_once(closing)
    {
        kept.push_str(before);
        blocks.push(block);
        text = after;
    }
    (kept + text, blocks)
}
