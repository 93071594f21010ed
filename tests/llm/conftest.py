import pytest

from ontolink.llm import CPU_MODEL, Question


@pytest.fixture(scope="session")
def lessons():
    """Questions whose answer is always the second option, which the small model does not favour."""
    return [(Question(f"sign {n}", f"Has sign {n}.", ("Tall", "Pale", "Thin")), 1) for n in range(4)]


@pytest.fixture(scope="session")
def choice_adapter(lessons, tmp_path_factory):
    from ontolink.llm.tuning import tune_choices

    folder = tmp_path_factory.mktemp("adapters") / "second"
    tune_choices(CPU_MODEL, lessons, folder, epochs=2, batch_size=2, learning_rate=1e-3)
    return folder


@pytest.fixture(scope="session")
def tiny_model(tmp_path_factory):
    """The folder of a two-layer model with random weights and the small model's tokenizer."""
    import torch
    from transformers import AutoTokenizer, LlamaConfig, LlamaForCausalLM

    from ontolink.llm.weights import locate

    folder = tmp_path_factory.mktemp("models") / "tiny"
    tokenizer = AutoTokenizer.from_pretrained(locate(CPU_MODEL))
    config = LlamaConfig(
        vocab_size=len(tokenizer),
        hidden_size=32,
        intermediate_size=64,
        num_hidden_layers=2,
        num_attention_heads=2,
        initializer_range=0.3,
        max_position_embeddings=512,
    )
    torch.manual_seed(0)
    LlamaForCausalLM(config).save_pretrained(folder)
    tokenizer.save_pretrained(folder)
    return str(folder)


@pytest.fixture
def embedded(monkeypatch):
    monkeypatch.setenv("ONTOLINK_BACKEND", "transformers")
