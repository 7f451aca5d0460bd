"""What can be learnt from vectors: scores, clusters, associations, alignments and maps."""
