package dev.socketbench.experiment.plan;

/** One value of {@code setting}, as {@link Setting#format} writes it. */
record SettingText(Setting<?> setting, String text) {}
