"""A LangGraph agent whose thread stops once a memory in it is revoked. Needs memvouch[langgraph]."""

from langchain.agents import create_agent
from langchain_core.language_models import GenericFakeChatModel
from langchain_core.messages import AIMessage
from langgraph.checkpoint.memory import InMemorySaver

import memvouch
from memvouch.integrations.langgraph import MemvouchMiddleware, MemvouchStore


class Scripted(GenericFakeChatModel):
    """Stands in for a real model."""

    def bind_tools(self, tools, **options):
        return self


def call(tool, **arguments):
    return AIMessage("", tool_calls=[{"name": tool, "args": arguments, "id": tool}])


SAID = "My office is in Stellenbosch."
model = Scripted(messages=iter([call("remember", text=SAID), call("recall", query="office"), "Noted."]))

store = memvouch.open(":memory:")
memory = MemvouchStore(store, scope=lambda config: {"user": config["configurable"]["user"]})
agent = create_agent(
    model, store=memory, middleware=[MemvouchMiddleware(memory)], checkpointer=InMemorySaver()
)

config = {"configurable": {"thread_id": "1", "user": "zanele"}}
for message in agent.invoke({"messages": SAID}, config)["messages"]:
    if message.type == "tool":
        print(message.text)

store.memories.revoke(store.memories.list()[0].id, reason="She has moved.")
try:
    agent.invoke({"messages": "Send it to my office."}, config)
except memvouch.Denied as stopped:
    print(stopped)
