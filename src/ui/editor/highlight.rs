//! Syntax colors, word lookup and bracket matching, based on the tokens of each language's lexer.

use std::ops::Range;

use egui::FontId;
use egui::text::{LayoutJob, TextFormat};

use crate::launch::{Language, classify_tokens};
use crate::output::figure::ColorRole;
use crate::ui::theme::ThemeColors;
use crate::wgsl::{ClassifiedToken, SyntaxClass};

pub const LINE_HEIGHT: f32 = 17.0;

/// A source text and its tokens.
pub struct TokenizedText {
    text: String,
    tokens: Vec<ClassifiedToken>,
}

impl TokenizedText {
    pub fn new(text: &str, language: Language) -> Self {
        Self { text: text.to_owned(), tokens: classify_tokens(text, language) }
    }

    pub fn highlight_syntax(&self, theme: &ThemeColors, font: &FontId) -> LayoutJob {
        let mut job = LayoutJob::default();
        let mut append_range = |range: Range<usize>, color_role| {
            let format = TextFormat {
                line_height: Some(LINE_HEIGHT),
                valign: egui::Align::Center,
                ..TextFormat::simple(font.clone(), theme.get_color(color_role))
            };
            if !range.is_empty() {
                job.append(&self.text[range], 0.0, format);
            }
        };
        // Whitespace and tokens in the default color are appended together, up to the next colored token.
        let mut offset = 0;
        for token in &self.tokens {
            let color_role = self.choose_token_color(token);
            if color_role != ColorRole::Text {
                append_range(offset..token.range.start, ColorRole::Text);
                append_range(token.range.clone(), color_role);
                offset = token.range.end;
            }
        }
        append_range(offset..self.text.len(), ColorRole::Text);
        job
    }

    fn choose_token_color(&self, ClassifiedToken { range, class }: &ClassifiedToken) -> ColorRole {
        let is_call = || self.text[range.end..].starts_with('(');
        let is_constant = || range.len() > 1 && !self.text[range.clone()].contains(char::is_lowercase);
        match class {
            SyntaxClass::Comment => ColorRole::Muted,
            SyntaxClass::QuotedLiteral => ColorRole::Success,
            SyntaxClass::Attribute | SyntaxClass::TypeName => ColorRole::Gpu(1),
            SyntaxClass::Keyword => ColorRole::Gpu(2),
            SyntaxClass::Number => ColorRole::Cpu(1),
            SyntaxClass::Identifier if is_call() => ColorRole::Gpu(0),
            SyntaxClass::Identifier if is_constant() => ColorRole::Cpu(1),
            SyntaxClass::Identifier | SyntaxClass::Punctuation => ColorRole::Text,
        }
    }

    /// Returns the range of the non-comment token at byte `offset`, without a leading `@`.
    pub fn find_word_range(&self, offset: usize) -> Option<Range<usize>> {
        let ClassifiedToken { range, class } = self.tokens.iter().find(|token| token.range.contains(&offset))?;
        let prefix_length = usize::from(self.text[range.clone()].starts_with('@'));
        (*class != SyntaxClass::Comment).then_some(range.start + prefix_length..range.end)
    }

    /// Returns the offsets of the bracket adjacent to `cursor` and its matching bracket. Ignores comments and literals.
    pub fn find_bracket_pair(&self, cursor: usize) -> Option<[usize; 2]> {
        let bytes = self.text.as_bytes();
        let (mut open_brackets, mut pairs) = (Vec::new(), Vec::new());
        for token in self.tokens.iter().filter(|token| token.class == SyntaxClass::Punctuation) {
            let offset = token.range.start;
            match (open_brackets.last().map(|opening| bytes[*opening]), bytes[offset]) {
                (_, b'(' | b'[' | b'{') => open_brackets.push(offset),
                (Some(b'('), b')') | (Some(b'['), b']') | (Some(b'{'), b'}') => {
                    pairs.extend(open_brackets.pop().map(|opening| [opening, offset]))
                }
                _ => {}
            }
        }
        let find_pair = |offset: usize| pairs.iter().find(|pair| pair.contains(&offset)).copied();
        cursor.checked_sub(1).and_then(find_pair).or_else(|| find_pair(cursor))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn bracket_matching_ignores_comments() {
        for language in [Language::Wgsl, Language::Cuda] {
            let tokenized = TokenizedText::new("f(a[0], /* ) */ b) {", language);
            assert_eq!(
                [2, 18, 3, 12, 20].map(|cursor| tokenized.find_bracket_pair(cursor)),
                [Some([1, 17]), Some([1, 17]), Some([3, 5]), None, None]
            );
        }
    }

    #[test]
    fn finds_words_in_launch_scripts_but_not_comments() {
        let text = "// WG\n/* launch\ngroups(\"größe\n*/ @builtin \"";
        let tokenized = TokenizedText::new(text, Language::Wgsl);
        let find_word = |substring| tokenized.find_word_range(text.find(substring).unwrap()).map(|range| &text[range]);
        assert_eq!(["WG", "roups", "uiltin"].map(find_word), [None, Some("groups"), Some("builtin")]);
    }

    #[test]
    fn highlighting_preserves_every_prefix_of_the_text() {
        let text = "#define é \\\n'a' /* launch\nlet s = \"größe\"; */ @ f<<<1.5f>>>(R\"(x)\") // µ\r\n\u{2028}";
        let (theme, font) = (&crate::ui::theme::LIGHT_COLORS, FontId::monospace(12.0));
        for language in [Language::Wgsl, Language::Cuda] {
            for (end, _) in text.char_indices() {
                assert_eq!(TokenizedText::new(&text[..end], language).highlight_syntax(theme, &font).text, text[..end]);
            }
        }
    }
}
