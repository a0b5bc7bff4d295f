package cpptest

import (
	"fmt"
	"strings"
	"testing"
)

const (
	failed   = `{"code": -32005}`
	notFound = `{"code": -32005, "data": {"kind": "not_found"}}`
)

func invalid(key, message string) string {
	return fmt.Sprintf(`{"code": -32004, "data": [{"path": [%q], "message": %q}]}`, key, message)
}

func (v *variant) testTodoExample(t *testing.T) {
	a := claim(t, "cpp_todo", v.program(t, "examples/tesseron-example-todo"), true)
	a.expectActions("addTodo", "toggleTodo", "deleteTodo", "listTodos", "clearCompleted", "renameTodo", "importTodos", "suggestTodos")
	a.expectResource("todos://all", `[]`)
	a.subscribe("todos://all")

	const milk, done = `{"id": "t1", "text": "milk", "done": false, "tag": "shop"}`, `{"id": "t2", "text": "run", "done": true}`
	a.expect("addTodo", `{"text": "milk", "tag": "shop"}`, milk)
	a.heard.await("updated tesseron://cpp_todo/todos://all")
	a.expect("addTodo", `{"text": ""}`, invalid("text", "length must be at least 1"))
	a.expect("addTodo", `{"text": "run"}`, `{"id": "t2", "text": "run", "done": false}`)
	a.expect("toggleTodo", `{"id": "t2"}`, done)
	a.expect("listTodos", `{}`, "["+milk+","+done+"]")
	a.expect("listTodos", `{"filter": "active"}`, "["+milk+"]")
	a.expect("listTodos", `{"filter": "completed"}`, "["+done+"]")
	a.expect("clearCompleted", `{}`, `{"removed": 1}`)
	for _, action := range []string{"toggleTodo", "deleteTodo", "renameTodo"} {
		a.expect(action, `{"id": "t2"}`, notFound)
	}

	a.expect("renameTodo", `{"id": "t1"}`, `{"id": "t1", "renamed": false, "cancelled": true}`, decline)
	a.expect("renameTodo", `{"id": "t1"}`, `{"id": "t1", "renamed": true, "newName": "oats"}`, object{"newName": "oats"})
	a.expect("importTodos", `{"items": ["a", "b"], "tag": "x"}`, `{"added": 2, "ids": ["t3", "t4"]}`)
	a.heard.await("importTodos at 50%")
	a.expect("importTodos", `{"items": [`+strings.Repeat(`"a", `, 50)+`"a"]}`, invalid("items", "item count must be at most 50"))
	a.expect("deleteTodo", `{"id": "t3"}`, `{"id": "t3", "removed": true}`)

	a.expect("suggestTodos", `{"theme": "tea"}`, failed, "Gladly! Boil water.")
	a.heard.await(`400 tokens for .*tea.*5 strings`)
	a.expect("suggestTodos", `{"theme": "tea", "count": 1}`, `{"theme": "tea", "added": 1, "ids": ["t5"]}`, `{"items": ["boil", "pour"]}`)
	a.expectResource("todos://all", `[{"id": "t1", "text": "oats", "done": false, "tag": "shop"},
		{"id": "t4", "text": "b", "done": false, "tag": "x"}, {"id": "t5", "text": "boil", "done": false, "tag": "tea"}]`)
}

func (v *variant) testPromptsExample(t *testing.T) {
	a := claim(t, "cpp_prompts", v.program(t, "examples/tesseron-example-prompts"), true)
	a.expectActions("addPrompt", "listPrompts", "deletePrompt", "testPrompt", "refinePrompt", "generateVariants", "importPrompts", "purgeAll")
	a.expect("purgeAll", `{}`, `{"removed": 0}`)
	a.subscribe("library")
	a.subscribe("lastTest")

	a.expect("addPrompt", `{"name": "greet", "template": "Greet {{who}}", "tags": ["kind"]}`,
		`{"id": "p1", "name": "greet", "template": "Greet {{who}}", "tags": ["kind"], "createdAt": "now", "timesTested": 0}`)
	a.heard.await("updated tesseron://cpp_prompts/library")
	for _, action := range []string{"deletePrompt", "testPrompt", "refinePrompt", "generateVariants"} {
		a.expect(action, `{"id": "p9"}`, notFound)
	}

	a.expectResource("lastTest", `null`)
	a.expect("testPrompt", `{"id": "p1"}`, failed)
	a.expect("testPrompt", `{"id": "p1", "variables": {"who": "Ada"}}`, `{"id": "p1", "response": "Hello", "timesTested": 1}`, "Hello")
	a.heard.await(`512 tokens for "Greet Ada"`)
	a.heard.await("updated tesseron://cpp_prompts/lastTest")
	a.expectResource("lastTest", `{"promptId": "p1", "promptName": "greet", "input": {"who": "Ada"}, "response": "Hello", "testedAt": "now"}`)

	a.expect("refinePrompt", `{"id": "p1"}`, `{"id": "p1", "refined": false, "cancelled": true}`, decline)
	a.expect("refinePrompt", `{"id": "p1"}`,
		`{"id": "p1", "refined": true, "instruction": "louder", "previousTemplate": "Greet {{who}}", "newTemplate": "HAIL {{who}}"}`,
		object{"instruction": "louder"}, "HAIL {{who}}")
	a.heard.await(`800 tokens for .*louder.*Greet`)
	a.expect("generateVariants", `{"id": "p1"}`, `{"sourceId": "p1", "added": 1, "ids": ["p2"]}`, `{"variants": ["Hi {{who}}"]}`)
	a.heard.await(`1200 tokens for .*HAIL.*3 strings`)
	a.expect("listPrompts", `{"tag": "variant"}`,
		`[{"id": "p2", "name": "greet (variant 1)", "template": "Hi {{who}}", "tags": ["kind", "variant"], "createdAt": "now", "timesTested": 0}]`)

	a.expect("deletePrompt", `{"id": "p2"}`, `{"id": "p2", "deleted": false, "cancelled": true}`, decline)
	a.expect("deletePrompt", `{"id": "p2"}`, `{"id": "p2", "deleted": true}`, object{})
	a.expectResource("library", `[{"id": "p1", "name": "greet", "template": "HAIL {{who}}", "tags": ["kind"],
		"createdAt": "now", "timesTested": 1, "lastTestedAt": "now"}]`)
	a.expect("importPrompts", `{"items": [{"name": "a", "template": "A"}, {"name": "b", "template": "B"}]}`, `{"added": 2, "ids": ["p3", "p4"]}`)
	a.heard.await("importPrompts at 50%")

	a.expect("purgeAll", `{}`, `{"removed": 0, "cancelled": true}`, object{"confirmation": "delete"})
	a.expect("purgeAll", `{}`, `{"removed": 3}`, object{"confirmation": "DELETE"})
	a.expect("listPrompts", `{}`, `[]`)
	a.expectResource("lastTest", `null`)
}
