"""Conversations with a scripted model in Google ADK, LlamaIndex and CrewAI.

Each is a function that takes a message and the (tool, arguments) calls that the model makes before its reply, and
returns the text of each request that the model was sent.
"""

import asyncio
import json

import pytest


def google_adk(memory, *, user="ana", session="s1", tools=(), plugin=True):
    from google.adk import Agent, Runner
    from google.adk.apps import App
    from google.adk.sessions import InMemorySessionService
    from google.adk.tools import load_memory
    from google.genai import types

    model = adk_model()
    agent = Agent(name="support", model=model, tools=[load_memory, *tools])
    app = App(name="shop", root_agent=agent, plugins=[memory.plugin] if plugin else [])
    sessions = InMemorySessionService()
    runner = Runner(app=app, session_service=sessions, memory_service=memory, auto_create_session=True)

    async def turn(message):
        said = types.Content(role="user", parts=[types.Part(text=message)])
        return [event async for event in runner.run_async(user_id=user, session_id=session, new_message=said)]

    def say(message, *calls, reply="Done"):
        model.script, model.seen = [*calls, reply], []
        asyncio.run(turn(message))
        return model.seen

    say.session = lambda: asyncio.run(sessions.get_session(app_name="shop", user_id=user, session_id=session))
    return say


def adk_model(*script):
    from google.adk.models import BaseLlm, LlmResponse
    from google.genai import types

    class Scripted(BaseLlm):
        script: list
        seen: list = []

        async def generate_content_async(self, llm_request, stream=False):
            contents = [content.model_dump(exclude_none=True) for content in llm_request.contents]
            self.seen.append(f"{llm_request.config.system_instruction}\n{contents}")
            step = self.script.pop(0)
            part = (
                types.Part(text=step)
                if isinstance(step, str)
                else types.Part.from_function_call(name=step[0], args=step[1])
            )
            yield LlmResponse(content=types.Content(role="model", parts=[part]))

    return Scripted(model="scripted", script=list(script))


def llama_index(run, **options):
    pytest.importorskip("llama_index.core")
    from llama_index.core.agent.workflow import FunctionAgent
    from llama_index.core.base.llms.types import ToolCallBlock
    from llama_index.core.llms import ChatMessage
    from llama_index.core.llms.mock import MockFunctionCallingLLM

    from memvouch.integrations.llama_index import MemvouchMemory

    script, seen = [], []

    def respond(messages, **options):
        seen.append("\n".join(f"{message.role.value}: {message.content}" for message in messages))
        if isinstance(step := script.pop(0), str):
            return ChatMessage(role="assistant", content=step)
        call = ToolCallBlock(tool_call_id=f"c{len(seen)}", tool_name=step[0], tool_kwargs=step[1])
        return ChatMessage(role="assistant", blocks=[call])

    memory = MemvouchMemory.from_run(run, **options)
    model = MockFunctionCallingLLM(response_generator=respond, is_chat_model=True)
    agent = FunctionAgent(llm=model, tools=memory.tools, system_prompt="Be brief.")

    async def turn(message):
        await agent.run(message, memory=memory)

    def say(message, *calls, reply="Done"):
        script[:], seen[:] = [*calls, reply], []
        asyncio.run(turn(message))
        return list(seen)

    say.memory = memory
    return say


def crewai(run, **options):
    pytest.importorskip("crewai")
    from crewai import Agent, BaseLLM, Crew, Task

    from memvouch.integrations.crewai import MemvouchMemory

    script, seen = [], []

    class Scripted(BaseLLM):
        def call(self, messages, *arguments, **named):
            seen.append("\n".join(str(message["content"]) for message in messages))
            if isinstance(step := script.pop(0), str):
                return f"Thought: I know.\nFinal Answer: {step}"
            return f"Thought: A tool.\nAction: {step[0]}\nAction Input: {json.dumps(step[1])}"

        def supports_function_calling(self):
            return False

    memory = MemvouchMemory(run, **options)

    def say(message, *calls, reply="Done", copied=False):
        script[:], seen[:] = [*calls, reply], []
        agent = Agent(role="Support", goal="Help", backstory="Helps.", llm=Scripted(model="scripted"))
        task = Task(description=message, expected_output="An answer", agent=agent)
        crew = Crew(agents=[agent], tasks=[task], memory=memory)
        (crew.copy() if copied else crew).kickoff()
        return list(seen)

    say.memory = memory
    return say
