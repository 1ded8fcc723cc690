//! Parses lambda expressions.

use super::Parser;
use crate::cuda::error::CompileResult;
use crate::cuda::syntax::ast::{CaptureMode, FunctionSignature, LambdaCapture, LambdaExpr};
use crate::cuda::syntax::index::NameKind;

impl Parser<'_> {
    pub(super) fn parse_lambda(&mut self) -> CompileResult<LambdaExpr> {
        self.parse_in_new_scope(|parser| {
            let (mut default_capture, mut captures) = (None, Vec::new());
            parser.parse_bracketed_list("[", |parser| {
                if parser.consume_token("=") {
                    default_capture = Some(CaptureMode::ByValue);
                } else if parser.peek_token() == "&" && matches!(parser.peek_token_at(1), "," | "]") {
                    parser.skip_token();
                    default_capture = Some(CaptureMode::ByReference);
                } else {
                    captures.push(parser.parse_capture()?);
                }
                Ok(())
            })?;
            let template_parameters =
                if parser.peek_token() == "<" { parser.parse_template_parameters()? } else { Vec::new() };
            let leading_keywords = parser.parse_specifier_keywords();
            let mut signature = FunctionSignature::default();
            if parser.peek_token() == "(" {
                signature.parameters = parser.parse_parameters()?;
            }
            parser.parse_signature_suffix(&mut signature)?;
            parser.declare_parameters(&signature.parameters);
            let keywords = leading_keywords.union(signature.qualifiers);
            let body = parser.parse_block()?;
            Ok(LambdaExpr { default_capture, captures, template_parameters, keywords, signature, body })
        })
    }

    fn parse_capture(&mut self) -> CompileResult<LambdaCapture> {
        if self.consume_token("this") {
            return Ok(LambdaCapture::This { mode: CaptureMode::ByReference });
        }
        if self.consume_token("*") {
            self.expect_token("this")?;
            return Ok(LambdaCapture::This { mode: CaptureMode::ByValue });
        }
        let mode = if self.consume_token("&") { CaptureMode::ByReference } else { CaptureMode::ByValue };
        let name = self.expect_identifier()?;
        self.consume_token("...");
        let initializer = self.parse_initializer()?;
        self.declare_name(&name.text, NameKind::Value);
        Ok(LambdaCapture::Variable { mode, name, initializer })
    }
}
