// Reduces a syntax tree to what the screen needs: imports, and how names,
// attributes, strings and calls combine. The result is a program for a stack
// machine, which internal/guest/outline runs on the host.
//
// An instruction is an opcode byte, then a line, a number, a length and that many
// bytes of text. The three integers are unsigned LEB128.

#include "embed.h"

enum opcode {
    OP_UNKNOWN = 1, // push a value of no interest
    OP_NAME,        // push the variable named text
    OP_STRING,      // push text
    OP_ATTRIBUTE,   // pop an object; push its attribute text
    OP_INDEX,       // pop an index and an object; push the item
    OP_JOIN,        // pop number values; push their concatenation
    OP_EITHER,      // pop number values; push one that may be, or hold, any of them
    OP_KEYWORD,     // mark the top value as the keyword argument text
    OP_CALL,        // pop number arguments and a function; push the result
    OP_BIND,        // assign the top value to the variable named text; number is 1
                    // if that is a global, and nothing but an exception can skip it
    OP_DROP,        // pop a value
    OP_IMPORT,      // push the module text, imported at relative level number
    OP_FROM,        // push the name text, imported from the module on top
    OP_NESTING,     // what follows is inside number compound statements
};

// The compiler gives up on trees shallower than this.
#define MAX_DEPTH 20000
// No name of a module or an attribute is longer.
#define MAX_STRING 256
// An opcode and three integers of 32 bits take no more bytes than this.
#define MAX_HEADER 16

typedef struct {
    char *bytes;
    size_t size;
    size_t capacity;
    int line;
    int depth;
    int failed; // an exception is set, and the rest of the walk does nothing
} writer;

static void put_byte(writer *w, char byte)
{
    w->bytes[w->size++] = byte;
}

// put_number writes seven bits to a byte, and sets the eighth in all but the last.
static void put_number(writer *w, size_t n)
{
    enum { MORE_FOLLOWS = 0x80 };
    while (n >= MORE_FOLLOWS) {
        put_byte(w, (char)(n | MORE_FOLLOWS));
        n >>= 7;
    }
    put_byte(w, (char)n);
}

// emit writes an instruction. Its text may be NULL.
static void emit(writer *w, enum opcode op, size_t number, PyObject *text)
{
    if (w->failed) {
        return;
    }
    Py_ssize_t length = 0;
    const char *utf8 = text == NULL ? "" : PyUnicode_AsUTF8AndSize(text, &length);
    if (utf8 == NULL) {
        w->failed = 1;
        return;
    }
    size_t needed = w->size + length + MAX_HEADER;
    if (needed > w->capacity) {
        char *grown = PyMem_Realloc(w->bytes, needed * 2);
        if (grown == NULL) {
            PyErr_NoMemory();
            w->failed = 1;
            return;
        }
        w->bytes = grown;
        w->capacity = needed * 2;
    }
    put_byte(w, op);
    put_number(w, w->line);
    put_number(w, number);
    put_number(w, length);
    memcpy(w->bytes + w->size, utf8, length);
    w->size += length;
}

// descend goes one level deeper. It returns 0, and stays where it is, if the walk has failed.
static int descend(writer *w)
{
    if (w->failed) {
        return 0;
    }
    if (w->depth >= MAX_DEPTH) {
        PyErr_SetString(PyExc_RecursionError, "the code is nested too deeply to compile");
        w->failed = 1;
        return 0;
    }
    w->depth++;
    return 1;
}

// EACH runs the statement after it for every item of a sequence. The two inner loops run
// once, and are there only to declare the item, so break does not leave an EACH.
#define EACH(item, sequence) \
    for (Py_ssize_t i_ = 0; i_ < asdl_seq_LEN(sequence); i_++) \
        for (int once_ = 1; once_; once_ = 0) \
            for (__auto_type item = asdl_seq_GET(sequence, i_); once_; once_ = 0)

static void push(writer *w, expr_ty e);
static void statements(writer *w, asdl_stmt_seq *body);

// visit walks an expression, which may be absent, and discards its value.
static void visit(writer *w, expr_ty e)
{
    if (e != NULL) {
        push(w, e);
        emit(w, OP_DROP, 0, NULL);
    }
}

static void visit_all(writer *w, asdl_expr_seq *list)
{
    EACH(e, list) visit(w, e);
}

static void push_all(writer *w, asdl_expr_seq *list, enum opcode combine)
{
    EACH(e, list) push(w, e);
    emit(w, combine, asdl_seq_LEN(list), NULL);
}

// assign gives the top value to a target, and leaves it there.
static void assign(writer *w, expr_ty target)
{
    if (target == NULL) {
        return;
    }
    if (target->kind == Name_kind) {
        emit(w, OP_BIND, 0, target->v.Name.id);
    } else if (target->kind == Tuple_kind) {
        EACH(e, target->v.Tuple.elts) assign(w, e);
    } else if (target->kind == List_kind) {
        EACH(e, target->v.List.elts) assign(w, e);
    } else {
        visit(w, target);
    }
}

static void assignment(writer *w, expr_ty target, expr_ty value)
{
    push(w, value);
    assign(w, target);
    emit(w, OP_DROP, 0, NULL);
}

static void parameter(writer *w, arg_ty p, expr_ty default_value)
{
    if (p == NULL) {
        return;
    }
    visit(w, p->annotation);
    push(w, default_value);
    emit(w, OP_BIND, 0, p->arg);
    emit(w, OP_DROP, 0, NULL);
}

static void parameters(writer *w, arguments_ty a)
{
    // Defaults belong to the last of the positional parameters.
    Py_ssize_t next = asdl_seq_LEN(a->defaults) - asdl_seq_LEN(a->posonlyargs) - asdl_seq_LEN(a->args);
    asdl_arg_seq *positional[] = {a->posonlyargs, a->args};
    for (int group = 0; group < 2; group++) {
        EACH(p, positional[group]) {
            parameter(w, p, next >= 0 ? asdl_seq_GET(a->defaults, next) : NULL);
            next++;
        }
    }
    next = 0;
    EACH(p, a->kwonlyargs) {
        parameter(w, p, asdl_seq_GET(a->kw_defaults, next));
        next++;
    }
    parameter(w, a->vararg, NULL);
    parameter(w, a->kwarg, NULL);
}

static void type_parameters(writer *w, asdl_type_param_seq *list)
{
    EACH(p, list) {
        switch (p->kind) {
        case TypeVar_kind:
            visit(w, p->v.TypeVar.bound);
            visit(w, p->v.TypeVar.default_value);
            break;
        case ParamSpec_kind: visit(w, p->v.ParamSpec.default_value); break;
        case TypeVarTuple_kind: visit(w, p->v.TypeVarTuple.default_value); break;
        }
    }
}

static void comprehension(writer *w, asdl_comprehension_seq *generators, expr_ty key, expr_ty value)
{
    EACH(g, generators) {
        assignment(w, g->target, g->iter);
        visit_all(w, g->ifs);
    }
    visit(w, key);
    push(w, value);
}

static void call(writer *w, expr_ty e)
{
    push(w, e->v.Call.func);
    EACH(argument, e->v.Call.args) push(w, argument);
    EACH(k, e->v.Call.keywords) {
        push(w, k->value);
        emit(w, OP_KEYWORD, 0, k->arg);
    }
    w->line = e->lineno;
    emit(w, OP_CALL, asdl_seq_LEN(e->v.Call.args) + asdl_seq_LEN(e->v.Call.keywords), NULL);
}

// can_be_name reports whether a constant is a string that could name a module or an attribute.
static int can_be_name(PyObject *value)
{
    if (!PyUnicode_Check(value) || PyUnicode_GET_LENGTH(value) > MAX_STRING) {
        return 0;
    }
    // A string may hold a lone surrogate, which UTF-8 cannot.
    if (PyUnicode_AsUTF8(value) == NULL) {
        PyErr_Clear();
        return 0;
    }
    return 1;
}

static void literal(writer *w, PyObject *value)
{
    if (!w->failed && can_be_name(value)) {
        emit(w, OP_STRING, 0, value);
    } else {
        emit(w, OP_UNKNOWN, 0, NULL);
    }
}

// push walks an expression, which may be absent, and leaves one value. There is
// no default case: the compiler is to object if the grammar gains a node.
static void push(writer *w, expr_ty e)
{
    if (e == NULL || !descend(w)) {
        emit(w, OP_UNKNOWN, 0, NULL);
        return;
    }
    int pushed = 1;
    switch (e->kind) {
    case Name_kind: emit(w, OP_NAME, 0, e->v.Name.id); break;
    case Constant_kind: literal(w, e->v.Constant.value); break;
    case Call_kind: call(w, e); break;
    case Attribute_kind:
        push(w, e->v.Attribute.value);
        w->line = e->end_lineno;
        emit(w, OP_ATTRIBUTE, 0, e->v.Attribute.attr);
        break;
    case Subscript_kind:
        push(w, e->v.Subscript.value);
        push(w, e->v.Subscript.slice);
        w->line = e->lineno;
        emit(w, OP_INDEX, 0, NULL);
        break;
    case NamedExpr_kind:
        push(w, e->v.NamedExpr.value);
        assign(w, e->v.NamedExpr.target);
        break;
    case BinOp_kind:
        push(w, e->v.BinOp.left);
        push(w, e->v.BinOp.right);
        if (e->v.BinOp.op == Add) {
            emit(w, OP_JOIN, 2, NULL);
        } else {
            // Any other operator gives more than its operands joined, so an unknown part is added.
            emit(w, OP_UNKNOWN, 0, NULL);
            emit(w, OP_JOIN, 3, NULL);
        }
        break;
    case IfExp_kind:
        visit(w, e->v.IfExp.test);
        push(w, e->v.IfExp.body);
        push(w, e->v.IfExp.orelse);
        emit(w, OP_EITHER, 2, NULL);
        break;
    case JoinedStr_kind: push_all(w, e->v.JoinedStr.values, OP_JOIN); break;
    case BoolOp_kind: push_all(w, e->v.BoolOp.values, OP_EITHER); break;
    case List_kind: push_all(w, e->v.List.elts, OP_EITHER); break;
    case Tuple_kind: push_all(w, e->v.Tuple.elts, OP_EITHER); break;
    case Set_kind: push_all(w, e->v.Set.elts, OP_EITHER); break;
    case Starred_kind: push(w, e->v.Starred.value); break;
    case FormattedValue_kind:
        visit(w, e->v.FormattedValue.format_spec);
        push(w, e->v.FormattedValue.value);
        break;
    case ListComp_kind: comprehension(w, e->v.ListComp.generators, NULL, e->v.ListComp.elt); break;
    case SetComp_kind: comprehension(w, e->v.SetComp.generators, NULL, e->v.SetComp.elt); break;
    case GeneratorExp_kind: comprehension(w, e->v.GeneratorExp.generators, NULL, e->v.GeneratorExp.elt); break;
    case DictComp_kind: comprehension(w, e->v.DictComp.generators, e->v.DictComp.key, e->v.DictComp.value); break;

    // The values of the rest are of no interest, but their parts may be.
    case Lambda_kind:
        parameters(w, e->v.Lambda.args);
        visit(w, e->v.Lambda.body);
        pushed = 0;
        break;
    case Dict_kind:
        visit_all(w, e->v.Dict.keys);
        visit_all(w, e->v.Dict.values);
        pushed = 0;
        break;
    case Compare_kind:
        visit(w, e->v.Compare.left);
        visit_all(w, e->v.Compare.comparators);
        pushed = 0;
        break;
    case Slice_kind:
        visit(w, e->v.Slice.lower);
        visit(w, e->v.Slice.upper);
        visit(w, e->v.Slice.step);
        pushed = 0;
        break;
    case UnaryOp_kind:
        visit(w, e->v.UnaryOp.operand);
        pushed = 0;
        break;
    case Await_kind:
        visit(w, e->v.Await.value);
        pushed = 0;
        break;
    case Yield_kind:
        visit(w, e->v.Yield.value);
        pushed = 0;
        break;
    case YieldFrom_kind:
        visit(w, e->v.YieldFrom.value);
        pushed = 0;
        break;
    }
    if (!pushed) {
        emit(w, OP_UNKNOWN, 0, NULL);
    }
    w->depth--;
}

static void pattern(writer *w, pattern_ty p)
{
    if (p == NULL || !descend(w)) {
        return;
    }
    switch (p->kind) {
    case MatchValue_kind: visit(w, p->v.MatchValue.value); break;
    case MatchAs_kind: pattern(w, p->v.MatchAs.pattern); break;
    case MatchOr_kind: EACH(q, p->v.MatchOr.patterns) pattern(w, q); break;
    case MatchSequence_kind: EACH(q, p->v.MatchSequence.patterns) pattern(w, q); break;
    case MatchMapping_kind:
        visit_all(w, p->v.MatchMapping.keys);
        EACH(q, p->v.MatchMapping.patterns) pattern(w, q);
        break;
    case MatchClass_kind:
        visit(w, p->v.MatchClass.cls);
        EACH(q, p->v.MatchClass.patterns) pattern(w, q);
        EACH(q, p->v.MatchClass.kwd_patterns) pattern(w, q);
        w->line = p->lineno;
        // A pattern such as "case type(name=x)" reads an attribute.
        EACH(name, p->v.MatchClass.kwd_attrs) {
            emit(w, OP_UNKNOWN, 0, NULL);
            emit(w, OP_ATTRIBUTE, 0, name);
            emit(w, OP_DROP, 0, NULL);
        }
        break;
    case MatchSingleton_kind:
    case MatchStar_kind: break;
    }
    w->depth--;
}

// define binds a name as a statement does, for good if that is at the top level.
static void define(writer *w, PyObject *name)
{
    int at_top_level = w->depth == 1;
    emit(w, OP_BIND, at_top_level, name);
}

static void define_unknown(writer *w, PyObject *name)
{
    emit(w, OP_UNKNOWN, 0, NULL);
    define(w, name);
    emit(w, OP_DROP, 0, NULL);
}

static void import(writer *w, asdl_alias_seq *names)
{
    EACH(a, names) {
        w->line = a->lineno;
        emit(w, OP_IMPORT, 0, a->name);
        if (a->asname != NULL) {
            define(w, a->asname);
        }
        emit(w, OP_DROP, 0, NULL);
    }
}

static void import_from(writer *w, stmt_ty s)
{
    w->line = s->lineno;
    emit(w, OP_IMPORT, s->v.ImportFrom.level, s->v.ImportFrom.module);
    EACH(a, s->v.ImportFrom.names) {
        w->line = a->lineno;
        emit(w, OP_FROM, 0, a->name);
        define(w, a->asname != NULL ? a->asname : a->name);
        emit(w, OP_DROP, 0, NULL);
    }
    emit(w, OP_DROP, 0, NULL);
}

// The plain and async forms of a statement, and try and try*, share a layout.
static void statement(writer *w, stmt_ty s)
{
    switch (s->kind) {
    case Import_kind: import(w, s->v.Import.names); break;
    case ImportFrom_kind: import_from(w, s); break;
    case FunctionDef_kind:
    case AsyncFunctionDef_kind:
        visit_all(w, s->v.FunctionDef.decorator_list);
        type_parameters(w, s->v.FunctionDef.type_params);
        parameters(w, s->v.FunctionDef.args);
        visit(w, s->v.FunctionDef.returns);
        define_unknown(w, s->v.FunctionDef.name);
        statements(w, s->v.FunctionDef.body);
        break;
    case ClassDef_kind:
        visit_all(w, s->v.ClassDef.decorator_list);
        type_parameters(w, s->v.ClassDef.type_params);
        visit_all(w, s->v.ClassDef.bases);
        EACH(k, s->v.ClassDef.keywords) visit(w, k->value);
        define_unknown(w, s->v.ClassDef.name);
        statements(w, s->v.ClassDef.body);
        break;
    case Assign_kind:
        push(w, s->v.Assign.value);
        EACH(target, s->v.Assign.targets) {
            if (target->kind == Name_kind) {
                define(w, target->v.Name.id);
            } else {
                assign(w, target);
            }
        }
        emit(w, OP_DROP, 0, NULL);
        break;
    case AnnAssign_kind:
        visit(w, s->v.AnnAssign.annotation);
        assignment(w, s->v.AnnAssign.target, s->v.AnnAssign.value);
        break;
    case AugAssign_kind:
        visit(w, s->v.AugAssign.target);
        visit(w, s->v.AugAssign.value);
        assignment(w, s->v.AugAssign.target, NULL);
        break;
    case TypeAlias_kind:
        type_parameters(w, s->v.TypeAlias.type_params);
        visit(w, s->v.TypeAlias.value);
        break;
    case For_kind:
    case AsyncFor_kind:
        assignment(w, s->v.For.target, s->v.For.iter);
        statements(w, s->v.For.body);
        statements(w, s->v.For.orelse);
        break;
    case While_kind:
        visit(w, s->v.While.test);
        statements(w, s->v.While.body);
        statements(w, s->v.While.orelse);
        break;
    case If_kind:
        visit(w, s->v.If.test);
        statements(w, s->v.If.body);
        statements(w, s->v.If.orelse);
        break;
    case With_kind:
    case AsyncWith_kind:
        EACH(item, s->v.With.items) assignment(w, item->optional_vars, item->context_expr);
        statements(w, s->v.With.body);
        break;
    case Match_kind:
        visit(w, s->v.Match.subject);
        EACH(c, s->v.Match.cases) {
            pattern(w, c->pattern);
            visit(w, c->guard);
            statements(w, c->body);
        }
        break;
    case Try_kind:
    case TryStar_kind:
        statements(w, s->v.Try.body);
        EACH(handler, s->v.Try.handlers) {
            visit(w, handler->v.ExceptHandler.type);
            statements(w, handler->v.ExceptHandler.body);
        }
        statements(w, s->v.Try.orelse);
        statements(w, s->v.Try.finalbody);
        break;
    case Raise_kind:
        visit(w, s->v.Raise.exc);
        visit(w, s->v.Raise.cause);
        break;
    case Assert_kind:
        visit(w, s->v.Assert.test);
        visit(w, s->v.Assert.msg);
        break;
    case Return_kind: visit(w, s->v.Return.value); break;
    case Delete_kind: visit_all(w, s->v.Delete.targets); break;
    case Expr_kind: visit(w, s->v.Expr.value); break;
    case Global_kind:
    case Nonlocal_kind:
    case Pass_kind:
    case Break_kind:
    case Continue_kind: break;
    }
}

static void statements(writer *w, asdl_stmt_seq *body)
{
    if (!descend(w)) {
        return;
    }
    emit(w, OP_NESTING, w->depth - 1, NULL);
    EACH(s, body) statement(w, s);
    w->depth--;
    int outer_nesting = w->depth > 0 ? w->depth - 1 : 0;
    emit(w, OP_NESTING, outer_nesting, NULL);
}

PyObject *outline(mod_ty module)
{
    writer w = {0};
    statements(&w, module->v.Module.body);
    PyObject *result = w.failed ? NULL : PyBytes_FromStringAndSize(w.bytes, w.size);
    PyMem_Free(w.bytes);
    return result;
}
