"""Performs an answer's edits on an ONNX graph.

A new node or constant takes the names of the one that it replaces.
"""

from collections import defaultdict
from collections.abc import Callable, Sequence

import onnx_ir as ir

from ..graph import Answer, Edit, MoveConstant, Port, Remove, Reshape, Rewire, Transpose
from ._builder import Builder, Names
from ._calls import Functions, Pin
from ._extents import Shape, multiply
from ._facts import Contents, elements
from ._nodes import attribute, kind, remove_unused
from ._problem import Problem, Step
from ._quantised import reshape_before_dequantising
from ._rule import Change, Rule


class Rewrite:
    def __init__(self, model: ir.Model, problem: Problem, answer: Answer) -> None:
        self._graph = model.graph
        self._problem = problem
        self._facts = problem.facts
        self._choices = answer.choices
        self._builder = Builder(problem.facts, Names(model.graphs()), model.opset_imports[""])
        self._functions = Functions(model, problem.facts)
        self._edits: dict[int, list[Edit]] = defaultdict(list)  # by operator
        for edit in answer.edits:
            number = edit.operator if isinstance(edit, Rewire | Remove) else edit.before
            self._edits[number].append(edit)
        self._nodes = {step.operator: step.node for step in problem.steps}
        self._values = dict(enumerate(problem.values))
        # The graph's shapes of the values that ONNX has in another: see Rule's last two fields.
        results = [answer.choices[s.operator].results[0] for s in problem.steps if s.is_merged]
        self._reshaped = problem.reshaped | {p.value: self._shape_of(p.shape) for p in results}
        # Some form of each value that is no longer as written, for a reader of only its type.
        self._stand_ins: dict[ir.Value | None, ir.Value | None] = {}
        self._replaced: dict[ir.Value, ir.Node] = {}  # a new value, and the view that it stands for
        # Each new constant's original, and what gives its elements.
        self._constants: dict[int, tuple[ir.Value, Callable[[], Contents]]] = {}
        self._declared = {value: (value.type, value.shape) for value in model.graph.outputs}

    def run(self) -> None:
        graph, problem = self._graph, self._problem
        written = set(graph)
        maybe_unused = [value for node in graph for value in node.inputs if value is not None]
        for value in (*graph.inputs, *graph.initializers.values()):
            if value in problem.ends and (rewire := self._prepare(problem.ends[value])):
                (port,) = rewire.choice.results
                value.shape = self._moved_annotation(value.shape, value, port)
                self._builder.note_shape(value, self._shape_of(port.shape))
                self._stand_ins[value] = value
            self._note([value])
        for step in problem.steps:
            self._rewrite(step)
            maybe_unused += self._builder.insert(graph, before=step.node)
        outputs = self._read_outputs()
        maybe_unused += self._builder.insert(graph, before=None)
        maybe_unused += self._set_outputs(outputs)
        remove_unused(graph, [*maybe_unused, *filter(None, self._stand_ins)])
        self._inherit_names()
        added = [node for node in graph if node not in written]
        names = self._builder.names
        reshape_before_dequantising(graph, added, self._facts, names, problem.reshapable)

    def _shape_of(self, extents: Sequence[int | str]) -> Shape:
        return tuple(map(self._facts.symbols.from_graph, extents))

    def _note(self, values: Sequence[ir.Value]) -> None:
        for value in values:
            if self._problem.has(value) and value not in self._stand_ins:
                self._builder.note_shape(value, self._facts.shapes[value])

    def _read(self, number: int) -> ir.Value:
        if (shape := self._reshaped.get(number)) is not None:
            self._values[number] = self._builder.reshape(self._values[number], shape)
        return self._values[number]

    def _prepare(self, operator: int) -> Rewire | None:
        """Makes the values that an operator needs, and returns its own edit."""
        builder = self._builder
        for edit in self._edits.get(operator, ()):
            match edit:
                case Reshape() | Transpose():
                    old = None if edit.replaces is None else self._nodes.get(edit.replaces)
                    source = self._values[edit.source]
                    if isinstance(edit, Reshape):
                        new = builder.reshape(source, self._shape_of(edit.shape), like=old)
                    else:
                        new = builder.transpose(self._read(edit.source), edit.transpose)
                    self._values[edit.result] = new
                    if old is not None and new is not source:
                        self._replaced[new] = old
                case MoveConstant():
                    self._move_constant(edit)
                case Remove():
                    x, y = self._nodes[operator].inputs[0], self._nodes[operator].outputs[0]
                    self._stand_ins[y] = self._stand_ins.get(x, x)
                case Rewire():
                    return edit
        return None

    def _move_constant(self, edit: MoveConstant) -> None:
        facts = self._facts
        earlier = self._constants.get(edit.source)
        root = earlier[0] if earlier else self._problem.values[edit.source]
        tensor = facts.tensors[root] if root in facts.tensors else ir.Tensor(facts.contents[root])

        def move() -> Contents:
            return edit.apply(earlier[1]() if earlier else elements(root, tensor))

        # Moved when the model is saved, so that only one large constant is in memory at a time.
        shape = ir.Shape([int(extent) for extent in edit.shape])
        lazy = ir.LazyTensor(lambda: ir.Tensor(move(), tensor.dtype), tensor.dtype, shape)
        self._values[edit.result] = self._builder.constant(lazy, f"{root.name}")
        self._builder.note_shape(self._values[edit.result], self._shape_of(edit.shape))
        self._constants[edit.result] = root, move

    def _rewrite(self, step: Step) -> None:
        node = step.node
        rewire = self._prepare(step.operator)
        if fixed := self._prepare(step.fixed):
            for (reader, index, _), number in zip(step.fixed_reads, fixed.operands, strict=True):
                _replace_input(reader, index, self._read(number))
        if kind(node) in ("Shape", "Size") and node.inputs[0] in self._stand_ins:
            self._measure(node)
        if isinstance(step.how, Pin) and step.how.is_call(self._choices[step.operator]):
            self._functions.wrap(node, step.how, self._choices[step.operator])
        if step.how is not None and rewire is not None:
            self._move(node, step.how, rewire)
        for index in step.how.ignored if isinstance(step.how, Rule) else ():
            _replace_input(node, index, self._stand_ins.get(node.inputs[index], node.inputs[index]))
        self._note(node.outputs)

    def _measure(self, node: ir.Node) -> None:
        """Replaces a Shape or Size of a moved value, so that it gives the shape as written."""
        builder, (old,) = self._builder, node.outputs
        shape = self._facts.shapes[node.inputs[0]]
        if node.op_type == "Shape":
            new = builder.extents(shape[attribute(node, "start", 0) : attribute(node, "end")])
        else:
            new = builder.add("Squeeze", builder.extents((multiply(*shape),)))
        builder.note_shape(new, self._facts.shapes[old])
        for reader, index in old.uses():
            reader.replace_input_with(index, new)
        self._values[self._problem.numbers.get(old, -1)] = self._stand_ins[old] = new

    def _move(self, node: ir.Node, how: Rule | Pin, rewire: Rewire) -> None:
        choice = rewire.choice
        for index, number in zip(how.operands, rewire.operands, strict=True):
            value = self._read(number)
            if isinstance(how, Rule) and how.last_shape is not None and not choice.changed:
                value = self._builder.reshape(value, self._facts.shapes[node.inputs[index]])
            _replace_input(node, index, value)
        shapes = [self._shape_of(port.shape) for port in choice.results]
        if isinstance(how, Rule) and choice.changed:
            change = Change(node, self._builder, choice, shapes[0])
            how.update(change)
            if how.merged is not None and choice.results[0].changed:
                merged = shapes[0]
                at, written = change.axis(how.merged[0]), self._facts.shapes[node.outputs[0]]
                shapes[0] = (*merged[:at], *written[slice(*how.merged)], *merged[at + 1 :])
        for index, port, shape in zip(how.results, choice.results, shapes, strict=True):
            value = node.outputs[index]
            if port.changed:
                self._builder.note_shape(value, shape)
                self._stand_ins[value] = value
                value.shape = None if value.shape is None else self._facts.annotation(shape)

    def _moved_annotation(
        self, declared: ir.Shape | None, value: ir.Value, port: Port
    ) -> ir.Shape | None:
        """An end keeps the names and the denotations that it gave its dimensions."""
        if declared is None or not port.changed:
            return declared
        shape = self._shape_of(port.shape)
        own = dict(zip(self._facts.shapes[value], declared, strict=False))
        annotated = self._facts.annotation(shape)
        return ir.Shape(
            [own.get(extent, other) for extent, other in zip(shape, annotated, strict=True)],
            [
                declared.get_denotation(d) if 0 <= d < len(declared) else None
                for d in port.transpose
            ],
        )

    def _read_outputs(self) -> dict[ir.Value, ir.Value]:
        """Maps each output that is replaced to its new value.

        An Identity is added where that value is an input or another output, with its own name.
        """
        ports = {old: self._choices[op].operands[0] for old, op in self._problem.outputs.items()}
        found = {}
        for old, operator in self._problem.outputs.items():
            rewire = self._prepare(operator)
            found[old] = self._read(rewire.operands[0] if rewire else self._problem.numbers[old])
        taken = {old for old, new in found.items() if new is old}
        for old, new in found.items():
            if new is not old and (new in taken or new.producer() is None):
                found[old] = self._builder.add("Identity", new)
            taken.add(new)
        for old, new in found.items():
            new.type, declared = self._declared[old]
            new.shape = self._moved_annotation(declared, old, ports[old])
        return {old: new for old, new in found.items() if new is not old}

    def _set_outputs(self, outputs: dict[ir.Value, ir.Value]) -> list[ir.Value]:
        names = {old: (old.name, old.doc_string, dict(old.metadata_props)) for old in outputs}
        for old in outputs:
            old.name = self._builder.names.new(f"{old.name}")
        for old, new in outputs.items():
            new.name, new.doc_string, metadata = names[old]
            new.metadata_props.update(metadata)
        for index, old in enumerate(list(self._graph.outputs)):
            self._graph.outputs[index] = outputs.get(old, old)
        return list(outputs)

    def _inherit_names(self) -> None:
        for new, node in self._replaced.items():
            heir = new.producer()
            if heir is not None and heir.graph is not None and node.graph is None:
                heir.name, heir.doc_string = node.name, node.doc_string
                heir.metadata_props.update(node.metadata_props)
                if not new.is_graph_output():
                    new.name = node.outputs[0].name
        moved = [(old, self._values[number]) for number, (old, _) in self._constants.items()]
        heirs = {old: new for old, new in moved if new.uses()}
        for old, new in heirs.items():
            maker = old.producer()
            if not old.is_initializer() and (maker is None or maker.graph is None):
                new.name = old.name


def _replace_input(node: ir.Node, index: int, value: ir.Value | None) -> None:
    if value is not node.inputs[index]:  # each replacement copies all the inputs
        node.replace_input_with(index, value)
