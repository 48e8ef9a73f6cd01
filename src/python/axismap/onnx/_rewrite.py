"""Changes an ONNX graph as an answer says, and no further.

A value is *intact* while it still holds its elements as written. A Transpose or Reshape of such a
value stays if the answer needs what it gives, so the parts of a model that gain nothing keep their
nodes. Whatever else a port needs is added, and takes the names of the node that it replaces.
"""

import onnx_ir as ir

from ..graph import NOT_STORED, PRODUCED, Answer, Choice, Port
from ._builder import Builder, Names
from ._calls import Functions, Pin
from ._extents import Shape, multiply
from ._nodes import attribute, kind, remove_unused
from ._operators import Change, Rule
from ._problem import Problem, Step
from ._quantised import reshape_before_dequantising
from ._storage import Storage


class Rewrite:
    def __init__(
        self, model: ir.Model, problem: Problem, answer: Answer, after_undoing: bool
    ) -> None:
        """`after_undoing` says that an earlier run's calls were inlined. Transposes that cost
        nothing then go too; otherwise they are the author's, and stay.
        """
        self._graph = model.graph
        self._problem = problem
        self._facts = problem.facts
        self._choices = answer.choices
        self._builder = Builder(problem.facts, Names(model.graphs()), model.opset_imports[""])
        self._storage = Storage(problem, answer, self._builder)
        self._functions = Functions(model, problem.facts)
        # Some form of each value that is not intact, for a reader that needs only its type.
        self._stand_ins: dict[ir.Value | None, ir.Value | None] = {}
        self._after_undoing = after_undoing
        self._declared = {value: (value.type, value.shape) for value in model.graph.outputs}

    def run(self) -> None:
        graph, problem = self._graph, self._problem
        written = set(graph)
        maybe_unused = [value for node in graph for value in node.inputs if value is not None]
        for value in (*graph.inputs, *graph.initializers.values()):
            if value in problem.ends:
                (port,) = self._choices[problem.ends[value]].results
                value.shape = self._moved_annotation(value.shape, value, port)
                self._produce(value, port, annotate=False)
            elif problem.has(value):
                self._keep(value)
        for step in problem.steps:
            maybe_unused += self._rewrite(step)
            maybe_unused += self._builder.insert(graph, before=step.node)
        outputs = self._read_outputs()
        maybe_unused += self._builder.insert(graph, before=None)
        maybe_unused += self._set_outputs(outputs)
        remove_unused(graph, maybe_unused)
        self._inherit_names()
        added = [node for node in graph if node not in written]
        names = self._builder.names
        reshape_before_dequantising(graph, added, self._facts, names, problem.reshapable)

    def _keep(self, value: ir.Value) -> None:
        shape = self._facts.shapes[value]
        self._storage.add(self._problem.numbers.get(value, -1), PRODUCED, value, shape)

    def _produce(
        self, value: ir.Value, port: Port, shape: Shape | None = None, annotate: bool = True
    ) -> None:
        shape = self._storage.shape_of(port.shape) if shape is None else shape
        self._storage.add(port.value, PRODUCED, value, shape)
        if port.changed:
            self._stand_ins[value] = value
            self._storage.reordered.add(value)
            if annotate and value.shape is not None:
                value.shape = self._facts.annotation(shape)

    def _read(self, value: ir.Value | None, port: Port) -> ir.Value:
        is_usable = value not in self._stand_ins and not port.changed
        return value if value and is_usable else self._storage.read(port)

    def _rewrite(self, step: Step) -> list[ir.Value]:
        """Returns the values that it may have left unused."""
        node, how = step.node, step.how
        if step.fixed >= 0:
            ports = self._choices[step.fixed].operands
            for (reader, index, value), port in zip(step.fixed_reads, ports, strict=True):
                if value in self._stand_ins:
                    reader.replace_input_with(index, self._storage.read(port))
        if kind(node) in ("Shape", "Size") and node.inputs[0] in self._stand_ins:
            return self._measure(node)
        if how is not None and self._choices[step.operator].dissolved:
            return self._dissolve(node, self._choices[step.operator])
        if how is not None:
            self._move(node, how, self._choices[step.operator])
        for value in step.fixed_results:
            self._keep(value)
        return []

    def _measure(self, node: ir.Node) -> list[ir.Value]:
        """Replaces a Shape or Size of a moved value, so that it gives the shape as written."""
        builder, (old,) = self._builder, node.outputs
        shape = self._facts.shapes[node.inputs[0]]
        if node.op_type == "Shape":
            new = builder.extents(shape[attribute(node, "start", 0) : attribute(node, "end")])
        else:
            new = builder.add("Squeeze", builder.extents((multiply(*shape),)))
        self._storage.add(self._problem.numbers[old], PRODUCED, new, self._facts.shapes[old])
        self._stand_ins[old] = new
        return [old]

    def _dissolve(self, node: ir.Node, choice: Choice) -> list[ir.Value]:
        storage, facts = self._storage, self._facts
        x, y, (before,), (after,) = node.inputs[0], node.outputs[0], choice.operands, choice.results
        is_needed = after.conversion != NOT_STORED
        is_leftover = self._after_undoing and node.op_type == "Transpose"
        is_free = is_needed and before.conversion == after.conversion and not is_leftover
        is_kept_constant = y in facts.constants and not self._after_undoing
        is_first = is_needed and not storage.has(after) and y not in facts.constants
        if x not in self._stand_ins and (is_free or is_first or is_kept_constant):
            storage.add(after.value, after.conversion, y, facts.shapes[y])
            return []
        self._stand_ins[y] = self._stand_ins.get(x, x)
        storage.add_dropped(node, after)
        return [y]

    def _move(self, node: ir.Node, how: Rule | Pin, choice: Choice) -> None:
        facts, storage = self._facts, self._storage
        operands = [
            self._operand(node, how, node.inputs[index], port)
            for index, port in zip(how.operands, choice.operands, strict=True)
        ]
        if isinstance(how, Pin) and how.is_call(choice):
            self._functions.wrap(node, how, choice)
        for index, value in zip(how.operands, operands, strict=True):
            if value is not node.inputs[index]:  # each replacement copies all the inputs
                node.replace_input_with(index, value)
        shapes = [storage.shape_of(port.shape) for port in choice.results]
        if isinstance(how, Rule):
            for index in how.ignored:
                given = node.inputs[index]
                node.replace_input_with(index, self._stand_ins.get(given, given))
            layout = choice.results[0].layout
            change = Change(
                node,
                self._builder,
                (*choice.operands, *choice.results)[0].layout,
                layout,
                shapes[0],
            )
            if choice.changed:
                how.update(change)
            if how.merged is not None:
                first, end = how.merged
                at = change.axis(first)
                shapes[0] = (
                    *shapes[0][:at],
                    *facts.shapes[node.outputs[0]][first:end],
                    *shapes[0][at + 1 :],
                )
        for index, port, shape in zip(how.results, choice.results, shapes, strict=True):
            self._produce(node.outputs[index], port, shape)

    def _operand(
        self, node: ir.Node, how: Rule | Pin, value: ir.Value | None, port: Port
    ) -> ir.Value:
        """A lone element broadcasts the same in any layout, so it needs no Reshape."""
        shape = self._facts.shapes[value]
        is_lone = multiply(*shape) == 1 and len(shape) < len(self._facts.shapes[node.outputs[0]])
        if value and is_lone and how.text == "elementwise" and value not in self._stand_ins:
            return value
        return self._read(value, port)

    def _moved_annotation(
        self, declared: ir.Shape | None, value: ir.Value, port: Port
    ) -> ir.Shape | None:
        """An end keeps the names that it gave its dimensions."""
        if declared is None or not port.changed:
            return declared
        shape = self._storage.shape_of(port.shape)
        own = dict(zip(self._facts.shapes[value], declared, strict=False))
        annotated = self._facts.annotation(shape)
        return ir.Shape(
            [own.get(extent, other) for extent, other in zip(shape, annotated, strict=True)]
        )

    def _read_outputs(self) -> dict[ir.Value, ir.Value]:
        """Maps each output that is replaced to its new value.

        An Identity is added where that value is an input or another output, with its own name.
        """
        ports = {old: self._choices[op].operands[0] for old, op in self._problem.outputs.items()}
        found = {old: self._read(old, port) for old, port in ports.items()}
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
        for new, node in self._storage.replaced.items():
            heir = new.producer()
            if heir is not None and heir.graph is not None and node.graph is None:
                heir.name, heir.doc_string = node.name, node.doc_string
                heir.metadata_props.update(node.metadata_props)
                if not new.is_graph_output():
                    new.name = node.outputs[0].name
        heirs = {old: new for new, old in self._storage.moved_constants.items() if new.uses()}
        for old, new in heirs.items():
            maker = old.producer()
            if not old.is_initializer() and (maker is None or maker.graph is None):
                new.name = old.name
