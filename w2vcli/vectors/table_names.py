"""What messages and safetensors files call a model's tables. `TrainedTables` names its own."""

MATRIX = "weight"  # what PyTorch's embedding layer calls it
WORD_ROWS = "subwords.word_rows"
OUTPUT_ROWS = "subwords.output_rows"
BUCKET_ROWS = "subwords.bucket_rows"
