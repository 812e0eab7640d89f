package dev.socketbench.study.paper;

import org.jspecify.annotations.Nullable;

/**
 * The agreement between measured cells and one published table, exported as JSON. A cell's error is
 * |measured - published| / published, for cells with both times. A median is null if there are no
 * such cells.
 *
 * @param cells the number of the table's cells that were measured
 * @param fittedMedianErrorPercent median over the cells used to fit the wire's two parameters
 * @param otherMedianErrorPercent median over the remaining cells
 */
public record Agreement(
    String table,
    String model,
    long paperCores,
    String cores,
    int cells,
    int sameOutcome,
    @Nullable Double medianErrorPercent,
    @Nullable Double fittedMedianErrorPercent,
    @Nullable Double otherMedianErrorPercent) {}
