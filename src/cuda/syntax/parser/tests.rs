//! Tests of the parser's disambiguation, C++ coverage, error messages and depth limit.

use super::*;
use crate::cuda::syntax::ast::*;
use crate::cuda::syntax::lexer::tokenize_range;

const DECLARATIONS: &str =
    "typedef float real; int a, b, c; template <int N> int f(int); template <class T> struct Box {};";

/// Parses the last declaration of `source`, which follows `DECLARATIONS` on line 1.
fn parse_last_declaration(source: &str) -> Result<AstDeclaration, String> {
    let source = format!("{DECLARATIONS}{source}");
    let tokens = tokenize_range(&source, 0..source.len());
    let index = DeclarationIndex::from_tokens(&tokens);
    let describe_error = |error: crate::cuda::error::CompileError| {
        format!("{}: {}", source[..error.span.start].matches('\n').count() + 1, error.kind)
    };
    index.get_ast(index.declarations.len() - 1).cloned().map_err(describe_error)
}

fn parse_function_body(body: &str) -> Result<Vec<AstStatement>, String> {
    let declaration = parse_last_declaration(&format!("void test() {{ {body} }}"))?;
    let AstDeclarationKind::Function(function) = declaration.kind else { panic!("{body}") };
    let FunctionBody::Block(block) = function.body else { panic!("{body}") };
    Ok(block.statements)
}

/// Formats `expr` as an S-expression of node kinds, with operators and names spelled out.
fn format_expression(expr: &AstExpr) -> String {
    let label = match &expr.kind {
        AstExprKind::Name(name) if name.last_segment.template_arguments.is_some() => {
            return format!("{}<>", name.get_text());
        }
        AstExprKind::Name(name) => return name.get_text().to_string(),
        AstExprKind::Number { spelling } => return spelling.to_string(),
        AstExprKind::Parenthesized { inner } => return format_expression(inner),
        AstExprKind::Binary { op, .. } => op.get_spelling().to_owned(),
        AstExprKind::Unary { op, .. } => op.get_spelling().to_owned(),
        kind => format!("{kind:?}").chars().take_while(char::is_ascii_alphabetic).collect(),
    };
    let mut parts = vec![label];
    for child in AstNode::Expr(expr).list_children() {
        if let AstNode::Expr(operand) = child {
            parts.push(format_expression(operand));
        }
    }
    format!("({})", parts.join(" "))
}

/// Formats the last statement of `body`.
fn format_statement(body: &str) -> String {
    match parse_function_body(body).unwrap_or_else(|error| panic!("{body}: {error}")).pop().unwrap().kind {
        AstStatementKind::Expression(expr) => format_expression(&expr),
        kind => format!("{kind:?}").chars().take_while(char::is_ascii_alphabetic).collect(),
    }
}

#[test]
fn operators_follow_cpp_precedence() {
    for (body, expected) in [
        ("a - b - c * 2 << 1;", "(<< (- (- a b) (* c 2)) 1)"),
        ("a | b & c == 1 || not a and b;", "(|| (| a (& b (== c 1))) (&& (! a) b))"),
        ("a ? b : c = 1, -a++;", "(Comma (Conditional a b (Assign c 1)) (- (Increment a)))"),
        ("k<<<a >> 1, f<2>(b)>>>(c);", "(Launch k (>> a 1) (Call f<> b) c)"),
        ("k<Box<int>> << <1, 2 >> > ();", "(Launch k<> 1 2)"),
    ] {
        assert_eq!(format_statement(body), expected, "{body}");
    }
}

#[test]
fn name_kinds_resolve_ambiguities() {
    for (body, expected) in [
        ("(a) - (b);", "(- a b)"),
        ("(real) - b;", "(Cast (- b))"),
        ("int real; (real) - b;", "(- real b)"),
        ("{ int real; } (real)(b);", "(Cast b)"),
        ("(float4 (*)[2]) & b;", "(Cast 2 (& b))"),
        ("(real(a) + 1) * sizeof(real) * b;", "(* (* (+ (Call real a) 1) (SizeofType)) b)"),
        ("a < b > (c);", "(> (< a b) c)"),
        ("f<1>(c);", "(Call f<> c)"),
        ("g(p.x < a, b > (c));", "(Call g (< (Member p) a) (> b c))"),
        ("p.x < a && b > (c);", "(&& (< (Member p) a) (> b c))"),
        ("a = std::max<long>(b, c);", "(Assign a (Call max<> b c))"),
        ("a * b;", "(* a b)"),
        ("float(a) + 1;", "(+ (Construct a) 1)"),
        ("real * b;", "Declaration"),
        ("real (*rows)[4] = 0;", "Declaration"),
        ("FILE* file = 0;", "Declaration"),
        ("std::map<int, Box<Box<real>>> m;", "Declaration"),
    ] {
        assert_eq!(format_statement(body), expected, "{body}");
    }
}

#[test]
fn parses_host_cpp() {
    for (body, expected) in [
        ("for (const auto& [key, value] : table) {}", "RangeFor"),
        ("g([&, n = 1, this] __device__ (int i) mutable -> int { return i; });", "(Call g (Lambda 1))"),
        ("Box<int>{.x = 1, .y{2}};", "(Construct (Designated 1) (Designated (List 2)))"),
        ("delete[] new (a) real*[b]{this};", "(Delete (New a b (This)))"),
        ("try { throw E(); } catch (const std::exception& e) {} catch (...) { throw; }", "Try"),
        ("if (auto n = g(); n > 1) {} else if (FILE* file = g()) {}", "If"),
        ("std::function<int(int, real*)> callback;", "Declaration"),
        ("printf(\"%\" PRIu64 \"\\n\", a);", "(Call printf (Opaque) a)"),
        ("std::tuple<int signed(@)> t;", "Unparsed"),
    ] {
        assert_eq!(format_statement(body), expected, "{body}");
    }
}

#[test]
fn parses_class_members() {
    let source = "template <class T, int N = 2> class Tile<T*, N> final : public Box<T>, Base {
        T data[N]; unsigned flag : 1;
    public:
        __device__ explicit Tile(T x) : Box<T>(x), data{x} {}
        ~Tile() = default;
        T& operator[](int i) const noexcept { return this->data[i]; }
        operator bool() const;
        template <class U> friend bool operator<(Tile<U> l, Tile<U> r) { return l.flag < r.flag; }
    };";
    let AstDeclarationKind::Template { parameters, declaration } = parse_last_declaration(source).unwrap().kind else {
        panic!()
    };
    let AstDeclarationKind::Simple(simple) = declaration.kind else { panic!() };
    let Some(TypeSpecifier::Record(record)) = simple.specifiers.ty else { panic!() };
    assert_eq!((parameters.len(), record.name.unwrap().last_segment.template_arguments.unwrap().len()), (2, 2));
    let base_access: Vec<_> = record.bases.iter().map(|base| base.access).collect();
    assert_eq!(base_access, [AccessSpecifier::Public, AccessSpecifier::Private]);
    let mut members = Vec::new();
    for member in &record.members {
        let mut descendants = AstNode::Declaration(&member.declaration).iter_identifiers();
        let name = descendants.find(|name| &***name != "T").unwrap();
        members.push(format!("{:?} {name}", member.access));
    }
    let expected = "Private data, Private flag, Public Tile, Public ~Tile, Public operator[], Public operator bool, Public operator<";
    assert_eq!(members.join(", "), expected);
    let AstDeclarationKind::Function(constructor) = &record.members[2].declaration.kind else { panic!() };
    assert_eq!(constructor.member_initializers.len(), 2);
}

#[test]
fn syntax_errors_report_expected_token_and_line() {
    for (body, expected) in [
        ("int i = 0\na = 1;", "1: expected ';' at the end of this line"),
        ("struct S { int x; }\nint y;", "1: expected ';' at the end of this line"),
        ("std::vector<int> v\nv.clear();", "1: expected ';' at the end of this line"),
        ("a = (1 +\n2;", "1: expected ')' to match this '('"),
        ("a = 1 +\n2);", "2: extraneous ')'"),
        ("g(a b);", "1: expected ')' before 'b'"),
        ("a = * ;", "1: expected an expression before ';'"),
        ("for (int i = 0, i < 4; i++) {}", "1: expected ';' before '<'"),
        ("k<<<1, 2>>(a);", "1: expected '>>>' before ';'"),
        ("if (a) b = 1; c = 2;\nelse b = 2;", "2: 'else' without a previous 'if'"),
        ("int float x;", "1: cannot combine 'float' with the type before it"),
        ("printf(\"text);", "1: missing terminating \" character"),
    ] {
        assert_eq!(parse_function_body(body).unwrap_err(), expected, "{body}");
    }
}

#[test]
fn rejects_recursive_constructs_over_max_depth() {
    let check_limits = || {
        let repeated_fragments = [
            "(",
            "{",
            "-",
            "(int)",
            "a=",
            "a?a:",
            "a+",
            "a,",
            "g(",
            "f<",
            "[]{",
            "if(a)",
            "x:",
            "sizeof ",
            "struct S{",
        ];
        let mut bodies: Vec<_> = repeated_fragments.iter().map(|fragment| fragment.repeat(5000)).collect();
        bodies.extend(
            ["Box<", "decltype(", "template<", "template<>", "new int[", "auto g()->"]
                .map(|fragment| fragment.repeat(5000)),
        );
        bodies.extend([format!("a{}", "[0]".repeat(5000)), format!("const int {}", "(".repeat(5000))]);
        // Each `+` chain is shorter than `MAX_SYNTAX_DEPTH`, but the AST height is the sum of their lengths.
        bodies.push(format!("{}a{}", "(".repeat(50), format!("{})", "+a".repeat(50)).repeat(50)));
        for body in bodies {
            let error = parse_function_body(&body).unwrap_err();
            assert!(error.ends_with("nested over 256 deep") || body.starts_with("auto"), "{}: {error}", &body[..20]);
        }
        Ok(())
    };
    crate::cuda::run_compiler_stage(check_limits).unwrap();
}
