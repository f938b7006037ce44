"""Questions put to a table model, through its public interface."""
